package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// dockerfile builds the same image with Docker, except that its certificates are those of the Go image.
func dockerfile(version string) string {
	lines := []string{
		"# Written by `make generate` from tools/image. DO NOT EDIT.",
		fmt.Sprintf("# From the repository's root: docker build -f deploy/Dockerfile -t %s:%s .", repository, version),
		"FROM golang:1.26 AS build",
		"WORKDIR /src",
		"COPY . .",
		"RUN make build && mkdir /state",
		"",
		"FROM scratch",
		fmt.Sprintf("COPY --from=build /etc/ssl/certs/ca-certificates.crt %s", certificatesFile),
	}
	for _, binary := range binaries {
		lines = append(lines, fmt.Sprintf("COPY --from=build /src/dist/%s /", binary))
	}
	lines = append(lines,
		fmt.Sprintf("COPY --from=build --chown=%s /state %s", runSettings.User, stateFolder),
		fmt.Sprintf("COPY %s %s", configSource, configFile),
		"USER "+runSettings.User,
		"ENV "+strings.Join(runSettings.Env, " "),
		"EXPOSE "+sortedWords(runSettings.ExposedPorts),
		"VOLUME "+sortedWords(runSettings.Volumes),
		"ENTRYPOINT "+execForm(runSettings.Entrypoint),
		"CMD "+execForm(runSettings.Cmd),
	)
	return strings.Join(lines, "\n") + "\n"
}

func sortedWords(set map[string]struct{}) string {
	return strings.Join(slices.Sorted(maps.Keys(set)), " ")
}

func execForm(arguments []string) string {
	var quoted []string
	for _, argument := range arguments {
		quoted = append(quoted, strconv.Quote(argument))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
