package state

import (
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

// pageWalk checks that each page of a tree lies within the file and is used once, and that its elements lie within it.
type pageWalk struct {
	file     io.ReaderAt
	pageSize int64
	used     []bool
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
	return w.page(element.Child)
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
	if element.Flags&bucketFlag == 0 {
		return nil
	}
	bucket, err := readRecord[bucketHeader](io.NewSectionReader(page, start, size), 0)
	if err != nil {
		return err
	}
	if bucket.Root != 0 {
		return w.page(bucket.Root)
	}
	// A small bucket has its one page in its value.
	return w.elements(io.NewSectionReader(page, start+recordSize, size-recordSize), false)
}

func readRecord[T pageHeader | branchElement | leafElement | bucketHeader](from io.ReaderAt, at int64) (record T, err error) {
	err = binary.Read(io.NewSectionReader(from, at, recordSize), binary.NativeEndian, &record)
	return record, err
}
