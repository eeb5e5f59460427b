// Package state keeps counts across restarts, in a storage extension.
package state

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// The stored form is the magic, the version, the body, and the CRC-32 of all
// that, with numbers in four bytes, big-endian. Every version keeps this
// frame, so a newer state is never mistaken for a damaged one. The body is a stored.State in
// Go's gob encoding. Version 2 added the engines' baselines, so version 1 decodes as a state that has none.
const (
	magic = "otelcol-slo state\n"
	// Version rises with any change that an earlier release would misread.
	// Keep a file of each version in testdata.
	Version = 2
)

// ErrNewer is state that a later release wrote.
var ErrNewer = errors.New("the stored state is from a newer release")

// Encode returns the stored form.
func Encode(state *stored.State) ([]byte, error) {
	data := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte(magic), Version))
	if err := gob.NewEncoder(data).Encode(state); err != nil {
		return nil, err
	}
	return seal(data.Bytes()), nil
}

func seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

// Decode reads the stored form. Any error but ErrNewer means damage.
func Decode(data []byte) (*stored.State, error) {
	if len(data) < len(magic)+8 || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New("it does not start as a state does")
	}
	content, sum := data[:len(data)-4], binary.BigEndian.Uint32(data[len(data)-4:])
	if crc32.ChecksumIEEE(content) != sum {
		return nil, errors.New("its checksum is wrong")
	}
	if version := binary.BigEndian.Uint32(content[len(magic):]); version > Version {
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d), and was left as it is: upgrade, or use another storage directory",
			ErrNewer, version, Version)
	}
	var state stored.State
	if err := gob.NewDecoder(bytes.NewReader(content[len(magic)+4:])).Decode(&state); err != nil {
		return nil, err
	}
	if err := state.Check(); err != nil {
		return nil, err
	}
	return &state, nil
}
