package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// onAPhone checks that a command's page opens with the answer, within the first 720 px at 390 px wide, and that all of it can be read there.
// It returns the inspector's findings, which end with the page's text.
func onAPhone(t *testing.T, answer, command string, args ...string) (findings string) {
	t.Helper()
	findings, _ = pageInBrowser(t, 390, command, args...)
	for _, want := range []string{"answer in the first 720 px: " + answer, "scrolls sideways: false", "cut off: false", "text under 11 px: false", "labels overlap: false"} {
		assert.Contains(t, findings, want)
	}
	return findings
}
