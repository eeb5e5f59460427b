package capture

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// finder lists the files that paths lead to, through any links.
type finder struct {
	reader *Reader
	// folderAt has the folders entered, by their paths with no link in them.
	folderAt map[string]*folder
	entries  []entry
}

// folder is one folder, under the path that its files are reported by.
type folder struct{ path string }

// entry is one way to reach a file.
type entry struct {
	// folder is nil for a file that was named, whose name is its whole path.
	folder         *folder
	name, resolved string
	// info is nil for standard input.
	info   fs.FileInfo
	isLink bool
}

func (e entry) path() string {
	if e.folder == nil {
		return e.name
	}
	return filepath.Join(e.folder.path, e.name)
}

// resolve gives the absolute path with no link in it, where there is one: a shell's /dev/fd/63 has none.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (f *finder) addNamed(path string) error {
	if path == Stdin {
		f.entries = append(f.entries, entry{name: path, resolved: path})
		return nil
	}
	return f.add(entry{name: path})
}

func (f *finder) add(e entry) error {
	path := e.path()
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if e.isLink = info.Mode()&fs.ModeSymlink != 0; e.isLink {
		info, err = os.Stat(path)
	}
	switch cause, failed := errors.AsType[*fs.PathError](err); {
	case failed && e.folder != nil:
		f.reader.leaveOut("%s: skipped, as this link cannot be followed: %v", path, cause.Err)
	case err != nil:
		return err
	case info.IsDir():
		return f.addFolder(path)
	case e.folder == nil || info.Mode().IsRegular():
		e.info, e.resolved = info, resolve(path)
		f.entries = append(f.entries, e)
	case info.Mode()&fs.ModeNamedPipe != 0:
		f.reader.leaveOut("%s: skipped, as a pipe is read only if it is named", path)
	}
	return nil
}

// addFolder enters each folder once, which also ends a loop of links. It passes over what is hidden.
func (f *finder) addFolder(path string) error {
	resolved := resolve(path)
	if entered := f.folderAt[resolved]; entered != nil {
		// This name ties the scrapes to those in the folder above. By any other they would count as a second server's.
		if filepath.Base(path) == "scrapes" && filepath.Base(entered.path) != "scrapes" {
			entered.path = path
		}
		return nil
	}
	entered := &folder{path}
	f.folderAt[resolved] = entered
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") {
			continue
		}
		if err := f.add(entry{folder: entered, name: child.Name()}); err != nil {
			return err
		}
	}
	return nil
}

// distinctFiles keeps one entry for each file, in the order found. It prefers the
// file's own name to a link's, since a scrape's name has its time and a link such as "latest" has none.
func (f *finder) distinctFiles() (files []entry) {
	type likeness struct{ size, modified int64 }
	byPath, alike := map[string]int{}, map[likeness][]int{}
	for _, e := range f.entries {
		index, seen := byPath[e.resolved]
		if !seen && e.info != nil {
			// Hard links share no path.
			key := likeness{e.info.Size(), e.info.ModTime().UnixNano()}
			if at := slices.IndexFunc(alike[key], func(i int) bool { return os.SameFile(files[i].info, e.info) }); at >= 0 {
				index, seen = alike[key][at], true
			} else {
				alike[key] = append(alike[key], len(files))
			}
		}
		if !seen {
			byPath[e.resolved], files = len(files), append(files, e)
		} else if files[index].isLink && !e.isLink {
			files[index] = e
		}
	}
	return files
}
