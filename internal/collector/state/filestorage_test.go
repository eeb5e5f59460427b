package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
	"go.uber.org/zap"
)

const testPageSize = 1024

// save writes values as file_storage does.
func save(file string, size int, keys ...string) error {
	db, err := bbolt.Open(file, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, PageSize: testPageSize})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("default"))
		for i := 0; err == nil && i < len(keys); i++ {
			err = bucket.Put([]byte(keys[i]), bytes.Repeat([]byte("v"), size))
		}
		return err
	})
}

// The sizes give a bucket within its parent's page, one with pages of its own, and one with a branch.
func TestADatabaseWithAWrongBitIsSetAsideOrStillWorks(t *testing.T) {
	for size, keys := range map[int][]string{10: {Key}, 1500: {Key}, 300: {"a", "b", "c", "d", "e", "f"}} {
		file := filepath.Join(t.TempDir(), "db")
		require.NoError(t, save(file, size, keys...))
		require.NoError(t, setAsideIfDamaged(file, zap.NewNop()))
		whole, err := os.ReadFile(file)
		require.NoError(t, err, "a sound file stays in place")

		setAside := 0
		for page := headerPages * testPageSize; page < len(whole); page += testPageSize {
			for at := page; at < page+6*recordSize; at++ {
				damaged := bytes.Clone(whole)
				damaged[at] ^= 1 << (at % 7)
				require.NoError(t, os.WriteFile(file, damaged, 0o600))
				require.NoError(t, setAsideIfDamaged(file, zap.NewNop()))
				if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
					setAside++
					continue
				}
				assert.NoError(t, save(file, size, Key), "size %d, byte %d", size, at)
				require.NoError(t, os.Remove(file))
			}
		}
		assert.Positive(t, setAside)
	}
}
