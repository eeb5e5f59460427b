package capture

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// input is one file or stream to read.
type input struct {
	path string
	// inFolder tells that the file was found, and not named.
	inFolder bool
	order    order
}

// order puts artifacts first, since the spans in other files are joined to
// them. Streams cannot be looked at twice, so they come next, in case they are.
type order int

const (
	artifactsFirst order = iota
	streamsNext
	filesLast
)

func (r *Reader) listInputs(paths []string) ([]input, error) {
	var inputs []input
	seen := map[string]bool{}
	add := func(path string, inFolder bool, info fs.FileInfo) {
		// A file that is named twice, or named beside its folder, is read once.
		absolute, _ := filepath.Abs(path)
		if seen[absolute] {
			return
		}
		seen[absolute] = true
		in := input{path, inFolder, filesLast}
		if info == nil || !info.Mode().IsRegular() {
			in.order = streamsNext
		} else if r.Artifact != nil && r.isArtifact(path) {
			in.order = artifactsFirst
		}
		inputs = append(inputs, in)
	}
	for _, path := range paths {
		if path == Stdin {
			add(path, false, nil)
			continue
		}
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = walkFolder(path, func(file string, info fs.FileInfo) { add(file, true, info) })
		} else if err == nil {
			add(path, false, info)
		}
		if err != nil {
			return nil, pathError(path, err)
		}
	}
	slices.SortStableFunc(inputs, func(a, b input) int { return int(a.order - b.order) })
	return inputs, nil
}

// walkFolder visits the regular files below a folder, but not those that are hidden.
func walkFolder(folder string, visit func(string, fs.FileInfo)) error {
	// The separator makes WalkDir enter a folder that is given as a symbolic link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != root && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		if info, err := os.Stat(path); !hidden && err == nil && info.Mode().IsRegular() {
			visit(path, info)
		}
		return nil
	})
}

// isArtifact reads the start of a file.
func (r *Reader) isArtifact(path string) (found bool) {
	probe := Reader{Sources: r.Sources, firstObjectOnly: true, Artifact: func(ArtifactEvent) error {
		found = true
		return nil
	}}
	_ = (&file{Reader: &probe, name: path}).read() // The real reading reports any error.
	return found
}

func pathError(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = cause.Path, cause.Err
	}
	return &Error{File: path, Err: err}
}
