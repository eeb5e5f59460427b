package policy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
)

const maxFileBytes = 1 << 20

// Load reads a policy document from a file.
func Load(path string) (*Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: a policy file may be at most 1 MiB", path)
	}
	p, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// toUTF8 drops a byte order mark and decodes UTF-16. JSON starts with an
// ASCII character, so a zero byte reveals UTF-16 that has no mark.
func toUTF8(data []byte) []byte {
	if len(data) >= 2 {
		switch {
		case data[0] == 0xFF && data[1] == 0xFE, data[1] == 0:
			data = decodeUTF16(data, binary.LittleEndian)
		case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0:
			data = decodeUTF16(data, binary.BigEndian)
		}
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

func decodeUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
