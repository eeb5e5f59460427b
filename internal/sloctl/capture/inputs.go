package capture

import (
	"context"
	"errors"
	"io/fs"
	"slices"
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

func (r *Reader) listInputs(ctx context.Context, paths []string) ([]input, error) {
	found := finder{reader: r, folderAt: map[string]*folder{}}
	for _, path := range paths {
		if err := found.addNamed(path); err != nil {
			return nil, pathError(path, err)
		}
	}
	var inputs []input
	for _, entry := range found.distinctFiles() {
		in := input{entry.path(), entry.folder != nil, filesLast}
		if entry.info == nil || !entry.info.Mode().IsRegular() {
			in.order = streamsNext
		} else if r.Artifact != nil && r.isArtifact(ctx, in.path) {
			in.order = artifactsFirst
		}
		inputs = append(inputs, in)
	}
	slices.SortStableFunc(inputs, func(a, b input) int { return int(a.order - b.order) })
	return inputs, nil
}

// isArtifact reads the start of a file.
func (r *Reader) isArtifact(ctx context.Context, path string) (found bool) {
	probe := Reader{Sources: r.Sources, firstObjectOnly: true, Artifact: func(ArtifactEvent) error {
		found = true
		return nil
	}}
	_ = (&file{Reader: &probe, name: path}).read(ctx) // The real reading reports any error.
	return found
}

func pathError(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = cause.Path, cause.Err
	}
	return &Error{File: path, Err: err}
}
