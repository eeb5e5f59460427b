package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
)

// When file_storage opens a truncated database, bbolt rebuilds its free list in
// a goroutine of its own, and faults or panics there. debug.SetPanicOnFault and
// the extension's recreate option guard only the calling goroutine, so the
// process dies. The file has to be checked before the extension touches it.

var escapedInFileNames = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// databaseFile returns where file_storage keeps the owner's database, and ""
// for any other extension. No interface tells the directory, hence the reflection.
// TestTheStateFileIsFoundWhereFileStorageKeepsIt, in test/e2e, fails if the
// extension changes its fields or its file names.
func databaseFile(extension storage.Extension, owner Owner) string {
	value := reflect.ValueOf(extension)
	if !strings.HasPrefix(value.Type().String(), "*filestorage.") {
		return ""
	}
	for _, field := range []string{"cfg", "Directory"} {
		value = reflect.Indirect(value)
		if value.Kind() != reflect.Struct {
			return ""
		}
		value = value.FieldByName(field)
	}
	if value.Kind() != reflect.String {
		return ""
	}
	name := fmt.Sprintf("%s_%s_%s", strings.ToLower(owner.Kind.String()), owner.ID.Type(), owner.ID.Name())
	name = escapedInFileNames.ReplaceAllStringFunc(name, func(character string) string { return fmt.Sprintf("~%04X", []rune(character)[0]) })
	return filepath.Join(value.String(), name)
}

// setAsideIfDamaged renames a database file that cannot be read whole.
func setAsideIfDamaged(file string, logger *zap.Logger) error {
	info, err := os.Stat(file)
	if err != nil || info.Size() == 0 {
		return nil // The extension makes the file, or says why it cannot.
	}
	err = guarded(func() error { return readWhole(file, info.Size()) })
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s is in use by another Collector: give each its own directory", file)
	case err == nil || fromSystem:
		return err
	}
	return setAside(file, err, logger)
}

func setAside(file string, cause error, logger *zap.Logger) error {
	aside := file + ".damaged"
	logger.Warn("The state file is damaged. It is set aside, and counting starts from zero", zap.String("kept_as", aside), zap.Error(cause))
	return os.Rename(file, aside)
}

func readWhole(file string, size int64) error {
	db, err := bbolt.Open(file, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	defer db.Close()
	pages, err := os.Open(file)
	if err != nil {
		return err
	}
	defer pages.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > size {
			return fmt.Errorf("it is cut off at %d of %d bytes", size, tx.Size())
		}
		if err := checkPages(pages, tx.Size(), int64(db.Info().PageSize), uint64(tx.Cursor().Bucket().Root())); err != nil {
			return err
		}
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
	})
}
