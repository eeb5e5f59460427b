package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// bbolt has checksums on its two header pages only, and trusts every count and pointer in the others: one wrong bit
// makes it allocate or recurse until the process dies, in its own Check too. Its API shows no page before that, so the
// tree of pages is walked here.

// The layout of bbolt's pages, which is in the machine's byte order.
type (
	pageHeader struct {
		ID           uint64
		Kind, Count  uint16
		FurtherPages uint32
	}
	branchElement struct {
		Offset, KeySize uint32
		Child           uint64
	}
	leafElement  struct{ Flags, Offset, KeySize, ValueSize uint32 }
	bucketHeader struct{ Root, Sequence uint64 }
)

const (
	branchPage  = 1
	leafPage    = 2
	bucketFlag  = 1
	headerPages = 2
	// recordSize is that of each of the four types above.
	recordSize = 16
)

var errOutsidePage = errors.New("a key or a value lies outside its page")

// pageWalk checks that each page of a tree lies within the file and is used once, and that its elements lie within it, in order.
type pageWalk struct {
	file     io.ReaderAt
	pageSize int64
	used     []bool
	// lastKey is that of this bucket. If it is a branch's, its child may begin with the same.
	lastKey     []byte
	afterBranch bool
}

func checkPages(file io.ReaderAt, size, pageSize int64, root uint64) error {
	w := pageWalk{file: file, pageSize: pageSize, used: make([]bool, size/pageSize)}
	return w.page(root)
}

func (w *pageWalk) page(id uint64) error {
	if err := w.use(id); err != nil {
		return err
	}
	start := int64(id) * w.pageSize
	header, err := readRecord[pageHeader](w.file, start)
	if err != nil {
		return err
	}
	if header.ID != id {
		return fmt.Errorf("page %d says that it is page %d", id, header.ID)
	}
	further := uint64(header.FurtherPages)
	for i := range further {
		if err := w.use(id + 1 + i); err != nil {
			return err
		}
	}
	return w.elements(io.NewSectionReader(w.file, start, int64(1+further)*w.pageSize), true)
}

func (w *pageWalk) use(id uint64) error {
	if id < headerPages || id >= uint64(len(w.used)) || w.used[id] {
		return fmt.Errorf("page %d is outside the data, or is used twice", id)
	}
	w.used[id] = true
	return nil
}

func (w *pageWalk) elements(page *io.SectionReader, mayBranch bool) error {
	header, err := readRecord[pageHeader](page, 0)
	if err != nil {
		return err
	}
	check := w.leaf
	if mayBranch && header.Kind == branchPage && header.Count > 0 {
		check = w.branch
	} else if header.Kind != leafPage {
		return fmt.Errorf("page %d is neither a leaf nor a branch", header.ID)
	}
	for i := range int64(header.Count) {
		if err := check(page, (1+i)*recordSize); err != nil {
			return err
		}
	}
	return nil
}

func (w *pageWalk) branch(page *io.SectionReader, at int64) error {
	element, err := readRecord[branchElement](page, at)
	if err != nil {
		return err
	}
	if at+int64(element.Offset)+int64(element.KeySize) > page.Size() {
		return errOutsidePage
	}
	if err := w.key(page, at+int64(element.Offset), element.KeySize, true); err != nil {
		return err
	}
	return w.page(element.Child)
}

func (w *pageWalk) key(page *io.SectionReader, at int64, size uint32, ofBranch bool) error {
	key := make([]byte, size)
	if _, err := page.ReadAt(key, at); err != nil {
		return err
	}
	if order := bytes.Compare(key, w.lastKey); order < 0 || (order == 0 && !w.afterBranch) {
		return errors.New("its keys are out of order")
	}
	w.lastKey, w.afterBranch = key, ofBranch
	return nil
}

func (w *pageWalk) leaf(page *io.SectionReader, at int64) error {
	element, err := readRecord[leafElement](page, at)
	if err != nil {
		return err
	}
	start, size := at+int64(element.Offset)+int64(element.KeySize), int64(element.ValueSize)
	if start+size > page.Size() {
		return errOutsidePage
	}
	if err := w.key(page, at+int64(element.Offset), element.KeySize, false); err != nil || element.Flags&bucketFlag == 0 {
		return err
	}
	bucket, err := readRecord[bucketHeader](io.NewSectionReader(page, start, size), 0)
	if err != nil {
		return err
	}
	inner := pageWalk{file: w.file, pageSize: w.pageSize, used: w.used}
	if bucket.Root != 0 {
		return inner.page(bucket.Root)
	}
	// A small bucket has its one page in its value.
	return inner.elements(io.NewSectionReader(page, start+recordSize, size-recordSize), false)
}

func readRecord[T pageHeader | branchElement | leafElement | bucketHeader](from io.ReaderAt, at int64) (record T, err error) {
	err = binary.Read(io.NewSectionReader(from, at, recordSize), binary.NativeEndian, &record)
	return record, err
}
