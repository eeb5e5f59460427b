// Package loopback runs a server and an OTLP backend on loopback. The demo uses it too, so it links no test library.
package loopback

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Patience is how long to wait for something that should happen at once, on a busy machine.
const Patience = time.Minute

// Ready is what a Collector logs once it has started, or reloaded.
const Ready = "Everything is ready"

// Process is a running server.
type Process struct {
	name   string
	cmd    *exec.Cmd
	exited chan struct{}
	err    error

	mu  sync.Mutex
	log bytes.Buffer
}

// Start runs a command, and waits until it logs the ready text.
func Start(command *exec.Cmd, ready string) (*Process, error) {
	// A Collector says that it is ready just before it handles signals, and would die of one in
	// between. So it starts with interrupts ignored, and Stop repeats one until it is heard.
	cmd := exec.Command("sh", append([]string{"-c", `trap '' INT; exec "$@"`, "sh", command.Path}, command.Args[1:]...)...)
	p := &Process{name: command.Path, cmd: cmd, exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = command.Dir, command.Env, p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	if !Eventually(func() bool { return strings.Contains(p.Log(), ready) || p.Exited() }) || p.Exited() {
		p.Kill()
		return nil, fmt.Errorf("%s did not start:\n%s", p.name, p.Log())
	}
	return p, nil
}

// Write collects the process's output.
func (p *Process) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(output)
}

// Log returns the output so far.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// Exited tells whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Stop asks the process to end, and returns an error unless it ends cleanly.
func (p *Process) Stop() error {
	if !Eventually(func() bool {
		_ = p.Signal(os.Interrupt) // It fails only if the process has ended already.
		return p.Exited()
	}) {
		p.Kill()
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w:\n%s", p.name, p.err, p.Log())
	}
	return nil
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended already.
	<-p.exited
}

// Eventually polls a condition until it holds, or Patience runs out.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

var usedAddresses sync.Map

// FreeAddress returns a loopback address that nothing listens on, and never the same one twice.
// Its port lies below those that the system gives to outgoing connections, which could take it first.
func FreeAddress() (string, error) {
	var err error
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		if _, taken := usedAddresses.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("no free port on loopback: %w", err)
}
