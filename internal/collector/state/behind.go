package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// A state is behind once counts have been sent that it lacks. The mark of that must be written just when writing
// fails. Beside file_storage's database it is an empty file, which needs no room on the disk; elsewhere it is a key.
const (
	behindKey    = "state.behind"
	behindSuffix = ".behind"
)

// MarkBehind records that the stored totals must not be resumed. The next Save that succeeds removes the mark.
func (s *Store) MarkBehind(ctx context.Context) (err error) {
	if s.file != "" {
		err = os.WriteFile(s.file+behindSuffix, nil, 0o600)
	}
	if s.client != nil && (s.file == "" || err != nil) {
		err = guarded(func() error { return s.client.Set(ctx, behindKey, []byte{1}) })
	}
	if s.client == nil && s.file == "" {
		return errors.New("the storage is not open")
	}
	s.behind = s.behind || err == nil
	return err
}

// Behind reports whether the stored state is marked so.
func (s *Store) Behind() bool { return s.behind }

func (s *Store) readMark(ctx context.Context) error {
	mark, err := s.client.Get(ctx, behindKey)
	_, statErr := os.Stat(s.file + behindSuffix)
	s.behind = mark != nil || (s.file != "" && statErr == nil)
	return err
}

func (s *Store) clearMark(ctx context.Context) error {
	if !s.behind {
		return nil
	}
	// From here on a part of the mark may be gone, so a failure must lead to a new one.
	s.behind = false
	if s.file != "" {
		if err := os.Remove(s.file + behindSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.client.Delete(ctx, behindKey)
}

// IsFull reports whether an error is for lack of room. It goes by the text, since bbolt does not wrap every cause.
func IsFull(err error) bool {
	return err != nil && slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, storage.ErrStorageFull}, func(full error) bool {
		return strings.Contains(err.Error(), full.Error())
	})
}
