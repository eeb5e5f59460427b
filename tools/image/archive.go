package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func newImage(filesystem []byte, platform v1.Platform) (v1.Image, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(filesystem)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image := mutate.MediaType(empty.Image, types.OCIManifestSchema1)
	image = mutate.ConfigMediaType(image, types.OCIConfigJSON)
	config := v1.ConfigFile{OS: platform.OS, Architecture: platform.Architecture, Config: runSettings, RootFS: v1.RootFS{Type: "layers"}}
	image, err = mutate.ConfigFile(image, &config)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// archive returns an OCI image layout as a tar file.
func archive(image v1.Image, platform v1.Platform, version string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "image")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // A leftover temporary folder does not spoil the archive.
	images, err := layout.Write(folder, empty.Index)
	if err != nil {
		return nil, err
	}
	tag := repository + ":" + version
	names := map[string]string{
		"org.opencontainers.image.ref.name": version,
		// The name that a kubelet asks containerd for when a pod gives the bare tag.
		"io.containerd.image.name": "docker.io/library/" + tag,
	}
	if err := images.AppendImage(image, layout.WithPlatform(platform), layout.WithAnnotations(names)); err != nil {
		return nil, err
	}
	entries, err := filesOf(os.DirFS(folder))
	if err != nil {
		return nil, err
	}
	manifest, err := dockerManifest(image, tag)
	if err != nil {
		return nil, err
	}
	entries = append(entries, entry{path: "/manifest.json", kind: tar.TypeReg, mode: 0o644, content: manifest})
	return pack(withParents(entries))
}

func filesOf(folder fs.FS) (entries []entry, err error) {
	err = fs.WalkDir(folder, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		entries = append(entries, entry{path: "/" + name, kind: tar.TypeReg, mode: 0o644, content: content})
		return err
	})
	return entries, err
}

// dockerManifest is what `docker load` reads in place of the layout's index, unless Docker stores images in containerd.
func dockerManifest(image v1.Image, tag string) ([]byte, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	described := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{tag}}
	for _, layer := range manifest.Layers {
		described.Layers = append(described.Layers, blob(layer))
	}
	return json.Marshal(tarball.Manifest{described})
}
