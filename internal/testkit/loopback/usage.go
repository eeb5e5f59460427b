package loopback

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// cpuTicks finds utime and stime, which are the 12th and 13th fields after the command's name.
var cpuTicks = regexp.MustCompile(`\) (?:\S+ ){11}(\d+ \d+) `)

// CPU returns the processor time that an ended process used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// CPUSoFar returns the processor time that a running process has used. It needs Linux.
func (p *Process) CPUSoFar() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	found := cpuTicks.FindSubmatch(stat)
	if found == nil {
		return 0, fmt.Errorf("no times in %q", stat)
	}
	var user, system time.Duration
	_, err = fmt.Sscan(string(found[1]), &user, &system)
	return (user + system) * tick, err
}

// PeakMB returns the most memory that a running process has had resident. It needs Linux.
func (p *Process) PeakMB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	found := peakResident.FindSubmatch(status)
	if found == nil {
		return 0, fmt.Errorf("no VmHWM in %q", status)
	}
	kibibytes, err := strconv.ParseFloat(string(found[1]), 64)
	return kibibytes * 1024 / 1e6, err
}
