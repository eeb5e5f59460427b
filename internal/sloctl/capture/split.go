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
	// listed counts the entries of lists, and fields those of objects, at any depth.
	listed, fields int
	// inRows counts the entries of rows, which are lists directly inside lists.
	inRows, longestRow int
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

// mentions tells whether the word is a key or a whole string anywhere in the object.
func (d *document) mentions(word string) bool { return bytes.Contains(d.text, []byte(`"`+word+`"`)) }

// splitter cuts text into objects, whether they stand one to a line,
// pretty-printed or in an array. Unlike json.Decoder, it knows line numbers,
// bounds an object's size, and lets Python's NaN and Infinity through.
type splitter struct {
	in   *bufio.Reader
	line int
	doc  document

	open              []container
	stringStart       int
	inString, escaped bool
	// startsEntry tells that the last byte was a comma or an opening bracket.
	startsEntry bool
	// lastLine is the line of the object's last byte that is not white space.
	lastLine int
	broken   bool
}

// container is an object or list that is not yet closed.
type container struct {
	isList, isRow bool
	entries       int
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
		s.doc.text = withRoom(s.doc.text, len(chunk))
		used := s.scan(chunk)
		_, _ = s.in.Discard(used) // These bytes are in the buffer.
		switch {
		case len(s.doc.text) > MaxDocumentBytes:
			return &s.doc, errTooLarge
		case len(s.open) > maxNesting && !s.broken:
			return &s.doc, errTooDeep
		case len(s.open) > maxNesting, s.broken && s.lastLine != s.doc.line:
			return &s.doc, errUnclosed
		case len(s.open) == 0:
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

// scan takes bytes up to the object's end, or until it nests too deep, and returns how many it took.
func (s *splitter) scan(chunk []byte) int {
	copied := 0
	for i := 0; i < len(chunk); i++ {
		c := chunk[i]
		if c == '\n' {
			s.line++
			s.broken = s.broken || s.inString
		}
		if c <= ' ' {
			continue
		}
		s.lastLine = s.line + 1
		at := len(s.doc.text) + i - copied
		if s.inString {
			if s.scanString(c, at); s.inString && !s.escaped {
				i += plainLength(chunk[i+1:])
			}
			continue
		}
		if s.startsEntry && c != ']' && c != '}' {
			s.countEntry()
		}
		s.startsEntry = c == ',' || c == '{' || c == '['
		switch c {
		case 'N', 'y':
			if i == 0 || chunk[i-1] == 'a' || chunk[i-1] == 't' { // It may end NaN or Infinity.
				s.doc.text, copied = replaceWord(append(s.doc.text, chunk[copied:i+1]...)), i+1
			}
		case '"':
			s.inString, s.stringStart = true, at+1
			i += plainLength(chunk[i+1:])
		case '{':
			s.open = append(s.open, container{})
		case '[':
			s.open = append(s.open, container{isList: true, isRow: s.open[len(s.open)-1].isList})
		case '}', ']':
			s.open = s.open[:len(s.open)-1]
		}
		if len(s.open) == 0 || len(s.open) > maxNesting {
			chunk = chunk[:i+1]
			break
		}
	}
	s.doc.text = append(s.doc.text, chunk[copied:]...)
	return len(chunk)
}

var endsPlainText = [256]bool{'"': true, '\\': true, '\n': true}

// plainLength is how many bytes of a string can be passed over. Most of a document is such bytes.
func plainLength(text []byte) int {
	for i, c := range text {
		if endsPlainText[c] {
			return i
		}
	}
	return len(text)
}

func (s *splitter) countEntry() {
	in := &s.open[len(s.open)-1]
	in.entries++
	if !in.isList {
		s.doc.fields++
		return
	}
	s.doc.listed++
	if in.isRow {
		s.doc.inRows++
		s.doc.longestRow = max(s.doc.longestRow, in.entries)
	}
}

// replaceWord writes a last NaN or Infinity, as Python has them, as 1e999, which is valid JSON and reads as not finite.
func replaceWord(text []byte) []byte {
	for _, word := range []string{"NaN", "Infinity"} {
		if before, found := bytes.CutSuffix(text, []byte(word)); found {
			return append(before, "1e999"...)
		}
	}
	return text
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
		if len(s.open) == 1 && len(s.doc.keys) < maxKeys {
			s.doc.keys = append(s.doc.keys, [2]int{s.stringStart, at})
		}
	}
}
