// Command image writes the container image to standard output: as an OCI archive, which takes no daemon and no base
// image, or as a Dockerfile.
package main

import (
	"errors"
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const usage = `usage: image archive VERSION ARCH CHECKOUT BINARIES_FOLDER
       image dockerfile VERSION`

func main() {
	output, err := run(os.Args[1:])
	if err == nil {
		_, err = os.Stdout.Write(output)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) ([]byte, error) {
	switch {
	case len(args) == 2 && args[0] == "dockerfile":
		return []byte(dockerfile(args[1])), nil
	case len(args) == 5 && args[0] == "archive":
		return build(args[1], args[2], args[3], args[4])
	default:
		return nil, errors.New(usage)
	}
}

func build(version, arch, checkout, binariesFolder string) ([]byte, error) {
	filesystem, err := rootFilesystem(checkout, binariesFolder)
	if err != nil {
		return nil, err
	}
	platform := v1.Platform{OS: "linux", Architecture: arch}
	image, err := newImage(filesystem, platform)
	if err != nil {
		return nil, err
	}
	return archive(image, platform, version)
}
