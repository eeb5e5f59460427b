package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/prometheus/common/expfmt"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

const (
	commentsPattern = `(?:\s|#.*\n)*?`
	valuePattern    = ` +[-+.\deEInfNa]+(?: +\d+)?\s*(?:\n|$)`
)

// prometheusStart matches comments and then a HELP or TYPE line, or a sample whose name is not a plain
// word. A log may start with a line like that too, so what follows it must be another sample, or the end.
var prometheusStart = regexp.MustCompile(`^` + commentsPattern + `(?:# (?:HELP|TYPE) \S|[a-zA-Z]\w*[:_][\w:]*\w(?:\{.*\})?` + valuePattern +
	commentsPattern + `(?:[\w:]+(?:\{|` + valuePattern + `)|[\w:]*\s*$|#.*$))`)

func (f *file) readPrometheus(r io.Reader) error {
	text, err := readBounded(r)
	if err != nil {
		return err
	}
	if text, err = f.tidyLines(text); err != nil {
		return err
	}
	// A count that is cut short would read as a restart.
	if start := bytes.LastIndexByte(text, '\n') + 1; f.isRead(text[start:]) {
		f.leaveOut("%s:%d: %v, and was left out", f.name, 1+bytes.Count(text, []byte("\n")), errCutOff)
		text = text[:start]
	}
	if f.SkipUnreadBuckets {
		text = f.blankUnreadBuckets(text)
	}
	if line, series := f.repeatedSeries(text); line > 0 {
		return f.errorAt(line, fmt.Errorf("%s is repeated: give each scrape a file of its own", series))
	}
	if bytes.HasSuffix(text, []byte("\n")) {
		return f.scrapes.add(&document{text: text}, f.decodeScrape)
	}
	// The last line may be cut off, and a warning must come in its turn.
	if err := f.scrapes.drain(); err != nil {
		return err
	}
	handOver, err := f.decodeScrape(text)
	lastLine := 1 + bytes.Count(text, []byte("\n"))
	if syntax, ok := errors.AsType[*Error](err); ok && syntax.Line >= lastLine {
		f.leaveOut("%s:%d: %v, and was left out", f.name, lastLine, errCutOff)
		handOver, err = f.decodeScrape(text[:bytes.LastIndexByte(text, '\n')+1])
	}
	if err == nil {
		handOver()
	}
	return err
}

// decodeScrape may run on any goroutine.
func (f *file) decodeScrape(text []byte) (handOver func(), err error) {
	types := f.missingTypes(text)
	families, err := parsePrometheus(slices.Concat(types, text, []byte("\n")))
	if syntax, ok := errors.AsType[expfmt.ParseError](err); ok {
		line := syntax.Line - bytes.Count(types, []byte("\n"))
		return nil, f.errorAt(line, fmt.Errorf("not a valid Prometheus scrape: %s", syntax.Msg))
	} else if err != nil {
		return nil, f.errorAt(0, err)
	}
	metrics := pmetric.NewMetrics()
	list := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	for _, name := range slices.Sorted(maps.Keys(families)) {
		appendFamily(list, families[name])
	}
	return func() { deliver(f.Scrape, f.newScrape(metrics)) }, nil
}

// tidyLines ends each line with a bare new line, in place, and refuses a scrape that is past a limit.
func (f *file) tidyLines(text []byte) ([]byte, error) {
	tidy, labels := text[:0], 0
	lineEnd := func(text []byte) int { return bytes.IndexAny(text, "\r\n") }
	if bytes.IndexByte(text, '\r') < 0 { // A search for one byte is many times quicker.
		lineEnd = func(text []byte) int { return bytes.IndexByte(text, '\n') }
	}
	for number := 1; len(text) > 0; number++ {
		end := lineEnd(text)
		if end < 0 {
			end = len(text)
		}
		line, rest := text[:end], text[end:]
		inLine := countLabels(line)
		switch labels += inLine; {
		case number > maxScrapeLines:
			return nil, f.errorAt(number, errTooManyLines)
		case inLine > maxSampleLabels:
			return nil, f.errorAt(number, errTooManyLabels)
		case labels > maxItems:
			return nil, f.errorAt(number, errTooManyItems)
		case len(rest) == 0:
			return append(tidy, line...), nil
		}
		text = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
		tidy = append(append(tidy, bytes.TrimRight(line, " \t")...), '\n')
	}
	return tidy, nil
}

// blankUnreadBuckets works in place. It keeps the lines' numbers, and a last line that may be cut off.
func (f *file) blankUnreadBuckets(text []byte) []byte {
	kept := text[:0]
	for line := range bytes.Lines(text) {
		name, _, _ := bytes.Cut(line, []byte("{"))
		isWholeBucket := bytes.HasSuffix(name, []byte("_bucket")) && line[0] != '#' && line[len(line)-1] == '\n'
		if isWholeBucket && !f.isRead(line) && f.Sources.Metric(string(name)) == nil {
			line = line[len(line)-1:]
		}
		kept = append(kept, line...)
	}
	return kept
}

// countLabels may count too many, where a value has both quotes and equals signs, but never too few.
func countLabels(line []byte) int {
	if bytes.HasPrefix(line, []byte("#")) {
		return 0
	}
	return min(bytes.Count(line, []byte("=")), bytes.Count(line, []byte(`"`))/2)
}

// isRead tells whether a sample's line is of a metric in some engine's table.
func (f *file) isRead(sample []byte) bool {
	if end := bytes.IndexAny(sample, "{ "); end >= 0 {
		sample = bytes.TrimSuffix(bytes.TrimSuffix(sample[:end], []byte("_count")), []byte("_bucket"))
	}
	return f.Sources.Metric(string(sample)) != nil
}

// repeatedSeries finds where a second scrape begins. The parser would mix the buckets of one with the count of another.
func (f *file) repeatedSeries(text []byte) (line int, series []byte) {
	seen := map[string]bool{}
	for sample := range bytes.Lines(text) {
		line++
		series = sample[:max(0, bytes.IndexByte(sample, ' '), bytes.LastIndexByte(sample, '}')+1)]
		if !f.Sources.IsEngineMetric(string(series)) && (!bytes.Contains(series, []byte("_bucket{")) || !f.isRead(series)) {
			continue
		}
		if seen[string(series)] && f.isRead(bytes.TrimSpace(sample)) {
			return line, series
		}
		seen[string(series)] = true
	}
	return 0, nil
}

// missingTypes declares the engines' histograms in a scrape that has lost its comments, as grep leaves it.
func (f *file) missingTypes(text []byte) (types []byte) {
	if bytes.Contains(text, []byte("# TYPE ")) {
		return nil
	}
	for sample := range bytes.Lines(text) {
		name, _, isBucket := bytes.Cut(sample, []byte("_bucket{"))
		if !isBucket || f.Sources.Metric(string(name)) == nil {
			continue
		}
		if line := fmt.Appendf(nil, "# TYPE %s histogram\n", name); !bytes.Contains(types, line) {
			types = append(types, line...)
		}
	}
	return types
}
