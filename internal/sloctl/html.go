package sloctl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

// reportHead is how the reports of every release begin.
var reportHead = regexp.MustCompile(`^<!doctype html>\s+<html lang="en">\s+<head>\s+(<meta .*>\s+)*` +
	`<link rel="icon" href="data:,">\s+<title>(SLO report|SLO comparison|Engine capacity)</title>`)

// reportHeadBytes is enough of a file to hold that head.
const reportHeadBytes = 1024

// reportPath is where --html writes; "" for nowhere.
type reportPath string

// check refuses a path that cannot take the report, or that holds anything but an earlier one, as in `--html run/*`.
func (p reportPath) check() error {
	if p == "" {
		return nil
	}
	if p == "-" {
		return errors.New("--html: give the name of a file, such as report.html")
	}
	info, err := os.Stat(string(p))
	if errors.Is(err, fs.ErrNotExist) {
		_, err := os.Stat(filepath.Dir(string(p)))
		return p.unwritable(err)
	}
	switch {
	case err != nil:
		return p.unwritable(err)
	case info.IsDir():
		return p.unwritable(errors.New("it is a folder: name a file, such as report.html"))
	case holdsNothing(info):
		return nil
	}
	head, err := p.head()
	if err != nil {
		return p.unwritable(err)
	}
	if !reportHead.Match(head) {
		return fmt.Errorf("--html: %s exists and is not a report that sloctl wrote, so it was left alone: give another name, or delete it first", p)
	}
	return nil
}

// holdsNothing is true of an empty file, such as mktemp makes, and of a pipe or a terminal.
func holdsNothing(info fs.FileInfo) bool {
	return info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 || (info.Mode().IsRegular() && info.Size() == 0)
}

// head opens the file for writing too, so that a report that was made read-only is not replaced.
func (p reportPath) head() ([]byte, error) {
	file, err := os.OpenFile(string(p), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, reportHeadBytes))
}

// unwritable returns nil for no cause.
func (p reportPath) unwritable(cause error) error {
	if cause == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failed.Err
	}
	return exitError{exitInput, fmt.Errorf("--html: cannot write %s: %w", p, cause)}
}

func (p reportPath) save(render func(io.Writer) error) error {
	if p == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	old, err := os.Stat(string(p))
	if err != nil || holdsNothing(old) || isStandardOutput(old) {
		return p.unwritable(os.WriteFile(string(p), page.Bytes(), 0o666))
	}
	if err := p.check(); err != nil { // The file may have come while the input was read.
		return err
	}
	err = replaceWhole(string(p), page.Bytes(), old.Mode())
	// A file in a read-only folder, or one that is mounted into a container, can only be written in place.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY) {
		err = os.WriteFile(string(p), page.Bytes(), old.Mode())
	}
	return p.unwritable(err)
}

// isStandardOutput is true of the file in `--html /dev/stdout > report.html`, which by now holds only this run's text.
func isStandardOutput(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

// replaceWhole leaves the old file as it was if writing fails. A symbolic link stays, and its target is replaced.
func replaceWhole(path string, content []byte, mode fs.FileMode) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".sloctl-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err := cmp.Or(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}
