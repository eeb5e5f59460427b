package capture

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/history"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
)

const (
	// maxSavedSamples bounds the memory of saved answers, which are held until all are read.
	maxSavedSamples = 10_000_000
	// latestSample is the last time that has Unix nanoseconds.
	latestSample = model.Time(math.MaxInt64 / time.Millisecond)

	saveRaw = `save a query_range of the series themselves, such as {__name__=~"vllm:.+|http_requests_total|up"}, or give the server's URL`
)

var (
	errComputed    = errors.New("this answer of Prometheus is of a function such as rate() or sum(), which loses the counts: " + saveRaw)
	errNoEngine    = errors.New("this answer of Prometheus has no series of a known engine or gateway: " + saveRaw)
	errManySamples = fmt.Errorf("saved answers may have at most %d samples in all: give the server's URL", maxSavedSamples)
)

// answer is what Prometheus's query API returns.
type answer struct {
	Status, Error string
	Warnings      []string
	IsPartial     bool
	Data          struct {
		ResultType string
		Result     json.RawMessage
	}
}

// savedAnswers joins answers, which may each have some of the metrics or some of the time.
type savedAnswers struct {
	first   *file
	series  map[string]*model.SampleStream
	samples int
	// steps has the times at which each answer so far shows a target.
	steps map[string][][]model.Time
}

func isAnswer(doc *document) bool {
	return doc.has("status") && (doc.has("errorType") || (doc.has("data") && doc.mentions("resultType")))
}

// itemsInAnswer leaves out the samples, each a row of two, which have a limit of their own.
func itemsInAnswer(doc *document) int { return doc.fields + max(0, doc.listed-doc.inRows*3/2) }

func (f *file) readAnswer(doc *document) error {
	if f.Metrics == nil {
		return nil
	}
	var a answer
	if err := json.Unmarshal(doc.text, &a); err != nil {
		return fmt.Errorf("not a valid answer of Prometheus: %w", err)
	}
	matrix, err := a.matrix()
	if err != nil {
		return f.refuseAnswer(err)
	}
	for _, doubt := range promapi.Doubts(a.Warnings, a.IsPartial) {
		f.leaveOut("%s: %s", f.name, doubt)
	}
	if len(matrix) == 0 {
		f.leaveOut("%s: this answer of Prometheus is empty: its query matched no series in its period", f.name)
		return nil
	}
	if slices.ContainsFunc(matrix, func(s *model.SampleStream) bool { return len(s.Histograms) > 0 }) {
		f.leaveOut("%s: its native histograms were left out, as only classic buckets are read", f.name)
	}
	return f.answers.add(f, matrix)
}

// refuseAnswer goes on in a folder, where a run's notes may hold the answers behind its charts.
func (f *file) refuseAnswer(why error) error {
	if !f.inFolder {
		return why
	}
	f.leaveOut("%s: skipped, as %v", f.name, why)
	return nil
}

func (a *answer) matrix() (matrix model.Matrix, err error) {
	if a.Status != "success" {
		return nil, errors.New("this is Prometheus's answer to a query that failed: " + cmp.Or(a.Error, fmt.Sprintf("its status is %q", a.Status)))
	}
	if a.Data.ResultType != model.ValMatrix.String() {
		return nil, errors.New("this answer of Prometheus is of one instant, and shows no change in the counts: " + saveRaw)
	}
	if err := json.Unmarshal(a.Data.Result, &matrix); err != nil {
		return nil, fmt.Errorf("this answer of Prometheus is damaged: %w", err)
	}
	for _, series := range matrix {
		if series == nil || slices.ContainsFunc(series.Values, func(s model.SamplePair) bool { return s.Timestamp <= 0 || s.Timestamp > latestSample }) {
			return nil, errors.New("this answer of Prometheus is damaged: each series needs its samples' times, in Unix seconds")
		}
		if isComputed(series) {
			return nil, errComputed
		}
	}
	return matrix, nil
}

// isComputed goes by the name, which functions drop, and by a bucket's fractions, since VictoriaMetrics can keep the name.
func isComputed(series *model.SampleStream) bool {
	name := string(series.Metric[model.MetricNameLabel])
	isFraction := func(s model.SamplePair) bool { return math.Mod(float64(s.Value), 1) > 0 }
	return name == "" || (strings.HasSuffix(name, "_bucket") && slices.ContainsFunc(series.Values, isFraction))
}

func (s *savedAnswers) add(f *file, matrix model.Matrix) error {
	if s.first == nil {
		*s = savedAnswers{first: f, series: map[string]*model.SampleStream{}, steps: map[string][][]model.Time{}}
	}
	times := map[string]map[model.Time]bool{}
	for _, series := range matrix {
		if s.samples += len(series.Values); s.samples > maxSavedSamples {
			return errManySamples
		}
		target := string(series.Metric[model.JobLabel] + "/" + series.Metric[model.InstanceLabel])
		if times[target] == nil {
			times[target] = map[model.Time]bool{}
		}
		for _, sample := range series.Values {
			times[target][sample.Timestamp] = true
		}
		if key := series.Metric.String(); s.series[key] == nil {
			s.series[key] = series
		} else {
			s.series[key].Values = append(s.series[key].Values, series.Values...)
		}
	}
	for target, set := range times {
		steps := slices.Sorted(maps.Keys(set))
		if slices.ContainsFunc(s.steps[target], func(earlier []model.Time) bool { return interleave(earlier, steps) }) {
			return errors.New("its steps fall between those of an earlier answer, so they make no whole scrapes: save each with the same start, end and step")
		}
		s.steps[target] = append(s.steps[target], steps)
	}
	return nil
}

// interleave tells that each list has times of its own between those of the other.
func interleave(a, b []model.Time) bool {
	fallsInside := func(own, other []model.Time) bool {
		return slices.ContainsFunc(own, func(at model.Time) bool {
			i, shared := slices.BinarySearch(other, at)
			return !shared && 0 < i && i < len(other)
		})
	}
	return fallsInside(a, b) && fallsInside(b, a)
}

// deliver hands over the scrapes that the answers show.
func (s *savedAnswers) deliver() error {
	f := s.first
	if f == nil {
		return nil
	}
	var matrix model.Matrix
	for _, key := range slices.Sorted(maps.Keys(s.series)) {
		series := s.series[key]
		slices.SortStableFunc(series.Values, func(a, b model.SamplePair) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
		series.Values = slices.CompactFunc(series.Values, func(a, b model.SamplePair) bool { return a.Equal(&b) })
		for i := 1; i < len(series.Values); i++ {
			if series.Values[i].Timestamp == series.Values[i-1].Timestamp {
				return f.errorAt(0, fmt.Errorf("%s has two values at one time: give the answers of one server", key))
			}
		}
		matrix = append(matrix, series)
	}
	found := false
	history.Rounds(matrix, f.Sources, func(round history.Round) {
		found = true
		f.Metrics(round.Metrics)
	})
	if found {
		return nil
	}
	if err := f.refuseAnswer(errNoEngine); err != nil {
		return f.errorAt(0, err)
	}
	return nil
}
