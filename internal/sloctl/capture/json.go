package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

func (f *file) readJSON(r *bufio.Reader) error {
	f.queue.file = f.name
	err := f.readObjects(r)
	if earlier := f.queue.drain(); earlier != nil {
		return earlier
	}
	return err
}

func (f *file) readObjects(r *bufio.Reader) error {
	documents := splitter{in: r}
	for {
		doc, err := documents.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errCutOff):
			f.leaveOutInTurn("%s:%d: %v, and was left out", f.name, doc.line, err)
			return nil
		case f.firstObjectOnly && !doc.has("event_type"):
			return nil
		case err == nil:
			f.objects++
			err = f.readDocument(doc)
		}
		if unknown := errors.Is(err, errUnknownFormat); unknown && f.recognised {
			err = errors.New("this object is of no known format, unlike those before it")
		} else if unknown && documents.lastLine == doc.line && !f.firstObjectOnly {
			return f.readLogLines(r, doc.line-1) // A log may start with some library's line of JSON.
		}
		if err != nil {
			return f.errorAt(doc.line, err)
		}
		if f.recognised = true; f.firstObjectOnly {
			return nil
		}
	}
}

// leaveOutInTurn warns after the documents before have been delivered, unless one of them ends the reading.
func (f *file) leaveOutInTurn(format string, args ...any) {
	if f.queue.drain() == nil {
		f.leaveOut(format, args...)
	}
}

func (f *file) readDocument(doc *document) error {
	if decode := f.otlpDecoderOf(doc); decode != nil {
		if f.hasContent = true; doc.listed > maxItems {
			return errTooManyItems
		}
		return f.queue.add(doc, decode)
	}
	if err := f.queue.drain(); err != nil {
		return err
	}
	read, items := f.readerOf(doc)
	f.hasContent = f.hasContent || read != nil
	if read == nil {
		if read, items = f.benchReaderOf(doc); read == nil {
			return f.readOtherObject(doc)
		}
		if f.Bench == nil {
			deliver(f.PassedOver, "benchmark results")
			return nil
		}
	}
	if items > maxItems {
		return errTooManyItems
	}
	return read(doc)
}

// readerOf tells the format of an object other than plain OTLP by its keys, and how many items
// reading it would hold at once. It gives nil for an object that is no telemetry.
func (f *file) readerOf(doc *document) (read func(*document) error, items int) {
	switch {
	case doc.has("event_type") && bytes.Contains(doc.text, []byte(`"infer.`)):
		return f.readArtifactEvent, doc.listed + doc.fields
	case doc.has("event_type") && f.recognised:
		return func(*document) error { return nil }, 0 // An artifact may hold other tools' records too.
	case doc.has("attributes") && (doc.has("end_unix_ns") || doc.has("name")):
		return f.readFlatSpan, doc.listed + doc.fields
	case isAnswer(doc):
		return f.readAnswer, itemsInAnswer(doc)
	case isWrappedOTLP(doc):
		return f.readWrappedOTLP, doc.listed
	case isJaeger(doc):
		return f.readJaeger, max(doc.listed, doc.fields/4) // A tag is one item, though it has several fields.
	default:
		return nil, 0
	}
}

func (f *file) readOtherObject(doc *document) error {
	switch {
	case !json.Valid(doc.text):
		return fmt.Errorf("not valid JSON: %w", json.Unmarshal(doc.text, &struct{}{}))
	case len(doc.keys) == 0:
		return nil // An exporter writes an empty batch as {}.
	case doc.has("choices") || doc.has("log"): // Not every chunk of a response, or line of a container, is a request's.
		_, err := f.readLogLine(doc.text)
		return err
	case doc.listed+doc.fields > maxItems: // Such as a profiler's trace.
		return errUnknownFormat
	default:
		isRequest, err := f.readLogLine(doc.text)
		if err == nil && !isRequest {
			return errUnknownFormat
		}
		return err
	}
}
