package loopback

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// CPU returns the processor time that an ended process used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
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
