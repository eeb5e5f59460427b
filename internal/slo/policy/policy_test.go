package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type conformanceCase struct {
	Text       string
	Flags      []string
	Valid      bool
	Digest     string
	Document   json.RawMessage
	ErrorNames string `json:"error_names"`
}

func (c conformanceCase) check(t *testing.T, p *policy.Policy, err error) {
	t.Helper()
	if !c.Valid {
		assert.ErrorContains(t, err, c.ErrorNames, "%s%v", c.Text, c.Flags)
		return
	}
	require.NoError(t, err, "%s%v", c.Text, c.Flags)
	assert.Equal(t, c.Digest, p.Digest(), p.Canonical())
	full, err := policy.Parse(c.Document)
	require.NoError(t, err)
	assert.Equal(t, full, p)
}

func TestDocumentsConform(t *testing.T) {
	for _, c := range fixture.Lines[conformanceCase](t, "conformance/policies.jsonl.gz") {
		p, err := policy.Parse([]byte(c.Text))
		c.check(t, p, err)
	}
}

func TestFlagsConform(t *testing.T) {
	for _, c := range fixture.Lines[conformanceCase](t, "conformance/flags.jsonl.gz") {
		p, err := policy.ParseFlags(c.Flags)
		c.check(t, p, err)
	}
}

const chat = `{"format": "stormlog.infer.slo", "version": 1, "name": "chat",
 "criteria": [{"metric": "ttft", "boundary": "server", "max_ms": 500}]}`

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want, err := policy.Parse([]byte(chat))
	require.NoError(t, err)
	texts := []string{"\uFEFF" + chat, strings.ReplaceAll(chat, "\n", "\r\n")}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(chat)
		require.NoError(t, err)
		texts = append(texts, text)
	}
	for _, text := range texts {
		got, err := policy.Load(fixture.Write(t, "p.json", text))
		require.NoError(t, err, "%q", text)
		assert.Equal(t, want, got)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	_, err := policy.Load(fixture.Write(t, "big.json", chat+strings.Repeat(" ", 1<<20)))
	require.ErrorContains(t, err, "big.json: a policy file may be at most 1 MiB")
	_, err = policy.Load(fixture.Write(t, "comma.json", strings.Replace(chat, "500", "500,", 1)))
	require.ErrorContains(t, err, "comma.json: not valid JSON: line 2")
}

// Whatever is accepted means the same as its own canonical form.
func FuzzParse(f *testing.F) {
	for _, c := range fixture.Lines[conformanceCase](f, "conformance/policies.jsonl.gz") {
		f.Add([]byte(c.Text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := policy.Parse(text)
		if err != nil {
			return
		}
		again, err := policy.Parse([]byte(p.Canonical()))
		require.NoError(t, err)
		require.Equal(t, p, again)
	})
}
