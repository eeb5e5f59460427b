package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// container is an unpacked image. It stands in for a container runtime, with a changed root and user and no other isolation.
type container struct {
	root  string
	image imageSettings
}

type imageSettings struct {
	User                 string
	Env, Entrypoint, Cmd []string
	Volumes              map[string]struct{}
}

// unpack reads an OCI archive with tar, and not with the library that wrote it.
func unpack(t *testing.T, archive string) container {
	layout := t.TempDir()
	runIn(t, layout, "tar", "-xf", archive)
	type descriptor struct{ Digest string }
	blob := func(d descriptor) string {
		return filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))
	}
	index := readJSON[struct{ Manifests []descriptor }](t, filepath.Join(layout, "index.json"))
	require.Len(t, index.Manifests, 1)
	manifest := readJSON[struct {
		Config descriptor
		Layers []descriptor
	}](t, blob(index.Manifests[0]))

	c := container{root: t.TempDir(), image: readJSON[struct{ Config imageSettings }](t, blob(manifest.Config)).Config}
	require.NoError(t, os.Chmod(c.root, 0o755))
	for _, layer := range manifest.Layers {
		runIn(t, c.root, "tar", "-xzf", blob(layer))
	}
	// Every runtime supplies these two. The Collector needs them to find localhost and its memory limit.
	require.NoError(t, os.Mkdir(filepath.Join(c.root, "proc"), 0o555))
	c.mount(t, "/etc/hosts", "127.0.0.1 localhost\n")
	return c
}

func readJSON[T any](t *testing.T, path string) (value T) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

func (c container) mount(t *testing.T, path, content string) {
	path = filepath.Join(c.root, path)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// command runs a program of the image as the image's user. Its /proc is mounted where no other process sees it.
func (c container) command(env []string, args ...string) *exec.Cmd {
	user, group, _ := strings.Cut(c.image.User, ":")
	enter := []string{"--mount-proc", "--root", c.root, "--setuid", user, "--setgid", group}
	command := exec.Command("unshare", append(enter, args...)...)
	command.Env = slices.Concat(c.image.Env, env)
	return command
}

func (c container) start(t *testing.T, env, args []string) *loopback.Process {
	process, err := loopback.Start(c.command(env, slices.Concat(c.image.Entrypoint, args)...), loopback.Ready)
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	return process
}
