package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// entry is a file or a folder of the image.
type entry struct {
	path    string
	kind    byte
	mode    int64
	owner   int
	content []byte
}

// rootFilesystem returns the image's only layer, as a tar file.
func rootFilesystem(checkout, binariesFolder string) ([]byte, error) {
	config, err := os.ReadFile(filepath.Join(checkout, configSource))
	if err != nil {
		return nil, err
	}
	entries := []entry{
		{path: certificatesFile, kind: tar.TypeReg, mode: 0o644, content: certificates()},
		{path: configFile, kind: tar.TypeReg, mode: 0o644, content: config},
		{path: stateFolder, kind: tar.TypeDir, mode: 0o755, owner: userID},
	}
	for _, name := range binaries {
		binary, err := os.ReadFile(filepath.Join(binariesFolder, name))
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{path: "/" + name, kind: tar.TypeReg, mode: 0o755, content: binary})
	}
	return pack(withParents(entries))
}

// certificates are Mozilla's roots at the version in go.mod, so the building machine's own stay out of the image.
func certificates() (file []byte) {
	for root := range bundle.Roots() {
		// PEM cannot say that a root is trusted only in part.
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}

// withParents puts each entry's folders before it, or their modes would be up to whatever unpacks the layer.
func withParents(entries []entry) (all []entry) {
	added := map[string]bool{"/": true}
	var add func(entry)
	add = func(e entry) {
		if added[e.path] {
			return
		}
		add(entry{path: path.Dir(e.path), kind: tar.TypeDir, mode: 0o755})
		added[e.path] = true
		all = append(all, e)
	}
	for _, e := range entries {
		add(e)
	}
	return all
}

// pack gives every entry the same time, so that the same files make the same archive.
func pack(entries []entry) ([]byte, error) {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, e := range entries {
		header := tar.Header{
			Name: e.path[1:], Typeflag: e.kind, Mode: e.mode, Uid: e.owner, Gid: e.owner,
			Size: int64(len(e.content)), ModTime: time.Unix(0, 0),
		}
		if err := writer.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return packed.Bytes(), err
}
