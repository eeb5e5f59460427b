package sloctl

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listedUnder returns the names in a section of sloctl --help.
func listedUnder(t *testing.T, heading string) (names []string) {
	_, section, found := strings.Cut(sloctl(t, "", "--help").stdout, "\n"+heading)
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n\n")
	for _, line := range strings.Split(section, "\n")[1:] {
		if name := strings.Fields(line)[0]; name != "completion" { // Cobra writes that one's help.
			names = append(names, name)
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestEachCommandsHelpHasItsExitCodesAndExamplesOfItsOwnFlags(t *testing.T) {
	for _, command := range listedUnder(t, "Commands") {
		help := sloctl(t, "", command+" --help").stdout
		assert.Contains(t, help, "\nExit codes:\n  0  ", command)
		_, examples, found := strings.Cut(help, "\nExample")
		require.True(t, found, command)
		examples, _, _ = strings.Cut(examples, "\n\n")
		assert.Contains(t, examples, "  sloctl "+command+" ")
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(examples, -1) {
			assert.Contains(t, help, "\n      "+flag+" ", command)
		}
	}
}

func TestAllHelpFitsItsWidth(t *testing.T) {
	for _, name := range slices.Concat([]string{""}, listedUnder(t, "Commands"), listedUnder(t, "Topics")) {
		help := sloctl(t, "", "help "+name)
		assert.Equal(t, exitOK, help.code, name)
		assert.Greater(t, strings.Count(help.stdout, "\n"), 10, name)
		for line := range strings.SplitSeq(help.stdout, "\n") {
			assert.LessOrEqual(t, len(line), helpWidth, line)
		}
	}
}
