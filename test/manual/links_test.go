package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// A mention is a path from the repository's root. One that follows a slash belongs to a URL.
	mention = regexp.MustCompile(`(?:^|[^/\w])(docs/[\w/-]+\.(?:md|png)(?:#[\w-]+)?)`)

	mayMention     = []string{".md", ".go", ".yaml", ".tpl", ".txt", ".json", ".html", ".js", ""}
	skippedFolders = []string{".git", ".tools", "build", "dist", "release", "test/manual"}
)

// anchors returns the ids that GitHub gives a page's headings.
func anchors(page string) (ids []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(link.ReplaceAllString(match[1], "")), "")
		id := strings.ReplaceAll(words, " ", "-")
		if earlier := seen[id]; earlier > 0 {
			ids = append(ids, fmt.Sprintf("%s-%d", id, earlier))
		} else {
			ids = append(ids, id)
		}
		seen[id]++
	}
	return ids
}

// targets returns what a file links to or mentions, as paths from the root.
func targets(name, text string) (found []string) {
	for _, match := range mention.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if path.Ext(name) != ".md" {
		return found
	}
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(text, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			found = append(found, name+target)
		case !strings.Contains(target, ":"):
			found = append(found, path.Join(path.Dir(name), target))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func exists(tree fs.FS, target string) bool {
	name, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(tree, name)
		return err == nil
	}
	page, err := fs.ReadFile(tree, name)
	return err == nil && slices.Contains(anchors(string(page)), anchor)
}

func checkLinks(t *testing.T, tree fs.FS) (checked int, broken []string) {
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(skippedFolders, name) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !slices.Contains(mayMention, path.Ext(name)) {
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		for _, target := range targets(name, string(text)) {
			checked++
			if !exists(tree, target) {
				broken = append(broken, name+" -> "+target)
			}
		}
		return err
	}))
	return checked, broken
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	checked, broken := checkLinks(t, os.DirFS(fixture.Path(t)))
	assert.Greater(t, checked, 50)
	for _, link := range broken {
		t.Error(link)
	}
}

func TestMissingPagesAndHeadingsAreFound(t *testing.T) {
	_, broken := checkLinks(t, fstest.MapFS{
		"README.md":       {Data: []byte("[a](docs/a.md#whats-slo) [b](docs/a.md#comment) [c](https://example.com/docs/c.md) `[d](d.md)`")},
		"docs/a.md":       {Data: []byte("# What's `slo`?\n```sh\n# comment\n```\n[up](../README.md) [here](#gone) ![picture](gone.png)")},
		"examples/a.yaml": {Data: []byte("# See docs/a.md and docs/b.md.")},
	})
	assert.Equal(t, []string{
		"README.md -> docs/a.md#comment",
		"docs/a.md -> docs/a.md#gone",
		"docs/a.md -> docs/gone.png",
		"examples/a.yaml -> docs/b.md",
	}, broken)
}
