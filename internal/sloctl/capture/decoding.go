package capture

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
)

// A document's weight stands for its memory: its bytes, and itemWeight for each item that it lists.
const (
	itemWeight = 32
	// batchWeight is enough work to be worth a goroutine.
	batchWeight = 256 << 10
	// maxQueueWeight bounds what is read but not yet delivered. A heavier document is decoded alone.
	maxQueueWeight = 32 << 20
)

// decoder may run on any goroutine. What it returns hands the content over, and must run on the reader's.
type decoder func(text []byte) (handOver func(), err error)

// decodeQueue decodes documents on all cores, and delivers them in order on the
// reader's goroutine. Its own goroutines only compute, so waiting for them always ends.
type decodeQueue struct {
	// file is named in an error that does not name its own.
	file    string
	filling *batch
	started []*batch
	weight  int
	// err is that of the first bad document. Nothing after it is delivered.
	err error
}

type batch struct {
	documents []queuedDocument
	weight    int
	decoding  sync.WaitGroup
}

type queuedDocument struct {
	text     []byte
	line     int
	decode   decoder
	handOver func()
	err      error
}

// add may deliver earlier documents, and return the error of one. Call drain after the last.
func (q *decodeQueue) add(doc *document, decode decoder) error {
	queued := queuedDocument{text: doc.text, line: doc.line, decode: decode}
	weight := len(doc.text) + itemWeight*(doc.listed+1)
	for len(q.started) > 0 && (q.weight+weight > maxQueueWeight || len(q.started) > 2*runtime.GOMAXPROCS(0)) {
		q.deliverOldest()
	}
	if q.err != nil {
		return q.err
	}
	alone := weight > maxQueueWeight
	if !alone {
		queued.text = bytes.Clone(doc.text) // The splitter goes on to use its buffer again.
	}
	if q.filling == nil {
		q.filling = &batch{}
	}
	q.filling.documents = append(q.filling.documents, queued)
	q.filling.weight += weight
	q.weight += weight
	if alone {
		return q.drain()
	}
	if q.filling.weight >= batchWeight {
		q.start()
	}
	return nil
}

// drain delivers all that was added, up to the first error, and leaves no goroutine at work.
func (q *decodeQueue) drain() error {
	if q.filling != nil {
		q.start()
	}
	for len(q.started) > 0 {
		q.deliverOldest()
	}
	return q.err
}

func (q *decodeQueue) start() {
	b := q.filling
	q.filling, q.started = nil, append(q.started, b)
	b.decoding.Go(func() {
		for i := range b.documents {
			doc := &b.documents[i]
			doc.handOver, doc.err = doc.decode(doc.text)
			if doc.text = nil; doc.err != nil {
				return
			}
		}
	})
}

func (q *decodeQueue) deliverOldest() {
	b := q.started[0]
	q.started[0], q.started = nil, q.started[1:]
	q.weight -= b.weight
	b.decoding.Wait()
	for _, doc := range b.documents {
		switch {
		case q.err != nil:
			return
		case errors.As(doc.err, new(*Error)):
			q.err = doc.err
		case doc.err != nil:
			q.err = &Error{File: q.file, Line: doc.line, Err: doc.err}
		default:
			doc.handOver()
		}
	}
}
