package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

var (
	errCutOff   = errors.New("the last line is cut off")
	errUnclosed = errors.New("not valid JSON: the object that starts on this line is never closed")
)

// document is one top-level JSON object.
type document struct {
	text []byte
	line int
	// keys are where the strings directly inside the object start and end in text.
	keys [][2]int
}

// has tells whether the object has the key, without decoding it.
func (d *document) has(key string) bool {
	for _, at := range d.keys {
		if string(d.text[at[0]:at[1]]) == key && bytes.HasPrefix(bytes.TrimSpace(d.text[at[1]+1:]), []byte(":")) {
			return true
		}
	}
	return false
}

// splitter cuts text into objects, whether they stand one to a line,
// pretty-printed or in an array. Unlike json.Decoder, it knows line numbers,
// bounds an object's size, and lets Python's NaN and Infinity through.
type splitter struct {
	in   *bufio.Reader
	line int
	doc  document

	depth, stringStart int
	inString, escaped  bool
	// words are where NaN or Infinity may stand.
	words []int
	// lastLine is the line of the object's last byte that is not white space.
	lastLine int
	broken   bool
}

// next returns io.EOF after the last object. Its result is valid until the next call.
func (s *splitter) next() (*document, error) {
	s.doc = document{text: s.doc.text[:0], keys: s.doc.keys[:0]}
	if err := s.skipToObject(); err != nil {
		return &s.doc, err
	}
	for {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) && s.lastLine == s.doc.line {
			return &s.doc, errCutOff
		} else if errors.Is(err, io.EOF) {
			return &s.doc, errUnclosed
		} else if err != nil {
			return &s.doc, err
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		used := s.scan(chunk)
		_, _ = s.in.Discard(used) // These bytes are in the buffer.
		switch {
		case len(s.doc.text) > MaxDocumentBytes:
			return &s.doc, errTooLarge
		case s.broken && s.lastLine != s.doc.line:
			return &s.doc, errUnclosed
		case s.depth == 0:
			s.replaceWords()
			return &s.doc, nil
		}
	}
}

func (s *splitter) skipToObject() error {
	for {
		c, err := s.in.ReadByte()
		s.doc.line = s.line + 1
		switch {
		case err != nil:
			return err
		case c == '{':
			return s.in.UnreadByte()
		case c == '\n':
			s.line++
		case c == 0xef && s.skip("\xbb\xbf"): // Files that were joined keep their byte order marks.
		case !bytes.ContainsRune([]byte(" \t\r[],\x1a"), rune(c)):
			return fmt.Errorf("not valid JSON: found %q where an object should start", c)
		}
	}
}

func (s *splitter) skip(text string) bool {
	if next, _ := s.in.Peek(len(text)); string(next) != text {
		return false
	}
	_, err := s.in.Discard(len(text))
	return err == nil
}

// scan takes bytes up to the object's end, and returns how many it took.
func (s *splitter) scan(chunk []byte) int {
	for i, c := range chunk {
		if c == '\n' {
			s.line++
			s.broken = s.broken || s.inString
		}
		if c <= ' ' {
			continue
		}
		s.lastLine = s.line + 1
		at := len(s.doc.text) + i
		if s.inString {
			s.scanString(c, at)
			continue
		}
		switch c {
		case 'N', 'I':
			s.words = append(s.words, at)
		case '"':
			s.inString, s.stringStart = true, at+1
		case '{', '[':
			s.depth++
		case '}', ']':
			if s.depth--; s.depth == 0 {
				s.doc.text = append(s.doc.text, chunk[:i+1]...)
				return i + 1
			}
		}
	}
	s.doc.text = append(s.doc.text, chunk...)
	return len(chunk)
}

// replaceWords writes Python's NaN and Infinity as 1e999, which is valid JSON and reads as not finite.
func (s *splitter) replaceWords() {
	if len(s.words) == 0 {
		return
	}
	const number = "1e999"
	var text []byte
	copied, key := 0, 0
	for _, at := range s.words {
		for _, word := range []string{"NaN", "Infinity"} {
			if at < copied || !bytes.HasPrefix(s.doc.text[at:], []byte(word)) {
				continue
			}
			key = s.doc.moveKeys(key, at, len(text)-copied)
			text, copied = append(append(text, s.doc.text[copied:at]...), number...), at+len(word)
		}
	}
	s.doc.moveKeys(key, len(s.doc.text), len(text)-copied)
	s.doc.text, s.words = append(text, s.doc.text[copied:]...), s.words[:0]
}

// moveKeys shifts the keys from the given one on that start before end, and returns the next.
func (d *document) moveKeys(key, end, by int) int {
	for ; key < len(d.keys) && d.keys[key][0] < end; key++ {
		d.keys[key] = [2]int{d.keys[key][0] + by, d.keys[key][1] + by}
	}
	return key
}

// maxKeys is more strings than any known format has directly inside its object.
const maxKeys = 1024

func (s *splitter) scanString(c byte, at int) {
	switch {
	case s.escaped:
		s.escaped = false
	case c == '\\':
		s.escaped = true
	case c == '"':
		s.inString = false
		if s.depth == 1 && len(s.doc.keys) < maxKeys {
			s.doc.keys = append(s.doc.keys, [2]int{s.stringStart, at})
		}
	}
}
