package sloctl

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// reportCommands each lack only the report's path.
var reportCommands = []string{
	"eval --slo server.ttft:500 @captures/build-old/spans.jsonl.gz --html ",
	"compare --slo server.ttft:500 @captures/build-old/spans.jsonl.gz @captures/build-old/spans.jsonl.gz --html ",
	"capacity --slo server.ttft:500 --target 0.9 @captures/build-old/spans.jsonl.gz --html ",
}

// releasedReport begins as the reports of releases 38b86d4 and 0527614 do.
func releasedReport(title string) string {
	return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>` + title + `</title>
<style>`
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func linkTo(t *testing.T, target string) string {
	link := filepath.Join(t.TempDir(), "link.html")
	require.NoError(t, os.Symlink(target, link))
	return link
}

func TestAReportNeverReplacesAnotherFile(t *testing.T) {
	for name, content := range map[string]string{
		"spans.jsonl": flatSpans("0.9"),
		"report.html": "notes",
		"index.html":  releasedReport("Our team"),
		"about.html":  "<!doctype html>\n<p>A report begins:</p>\n" + releasedReport("SLO report"),
	} {
		file := fixture.Write(t, name, content)
		for _, command := range reportCommands {
			for _, path := range []string{file, linkTo(t, file)} {
				got := sloctl(t, "", command+path)
				assert.Equal(t, exitUsage, got.code, name)
				assert.Contains(t, got.stderr, path+" exists and is not a report that sloctl wrote")
				assert.Empty(t, got.stdout, "it is refused before the input is judged")
			}
		}
		assert.Equal(t, content, contentOf(t, file))
	}
}

func TestAReportReplacesAnEmptyFileOrAReportOfAnyRelease(t *testing.T) {
	for _, earlier := range []string{"", releasedReport("SLO report"), releasedReport("SLO comparison"), releasedReport("Engine capacity")} {
		path := fixture.Write(t, "report", earlier)
		for _, command := range append(reportCommands, reportCommands[0]) {
			got := sloctl(t, "", command+path)
			require.Equal(t, exitOK, got.code, got.stderr)
			assert.NotEqual(t, earlier, contentOf(t, path))
			earlier = contentOf(t, path)
		}
	}
}

func TestAPathThatCannotTakeAReportIsRefusedAtOnce(t *testing.T) {
	folder := t.TempDir()
	for path, why := range map[string]string{folder: "it is a folder", filepath.Join(folder, "absent", "report.html"): "no such file or directory"} {
		got := sloctl(t, "", reportCommands[0]+path)
		assert.Equal(t, exitInput, got.code)
		assert.Contains(t, got.stderr, "cannot write "+path+": "+why)
		assert.Empty(t, got.stdout)
	}
	assert.Equal(t, exitOK, sloctl(t, "", reportCommands[0]+os.DevNull).code)
}

func TestAnOldReportStaysWholeUntilTheNewOneIs(t *testing.T) {
	old := releasedReport("SLO report")
	file := fixture.Write(t, "report.html", old)
	require.NoError(t, os.Chmod(file, 0o640))
	link := linkTo(t, file)
	require.Error(t, reportPath(link).save(func(io.Writer) error { return errors.New("no page") }))
	assert.Equal(t, old, contentOf(t, file))

	reader, err := os.Open(file)
	require.NoError(t, err)
	defer reader.Close()
	require.Equal(t, exitOK, sloctl(t, "", reportCommands[0]+link).code)
	stillRead, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, old, string(stillRead), "the old file was never written to")
	assert.True(t, strings.HasSuffix(strings.TrimSpace(contentOf(t, file)), "</html>"), "the link's target has the new report")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
	beside, err := os.ReadDir(filepath.Dir(file))
	require.NoError(t, err)
	assert.Len(t, beside, 1)
}

func TestAFileThatCameWhileTheInputWasReadIsKept(t *testing.T) {
	path := reportPath(filepath.Join(t.TempDir(), "report.html"))
	require.NoError(t, path.check())
	require.NoError(t, os.WriteFile(string(path), []byte("notes"), 0o600))
	require.ErrorContains(t, path.save(func(io.Writer) error { return nil }), "is not a report")
	assert.Equal(t, "notes", contentOf(t, string(path)))
}
