package fakeprom

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// Store keeps scrapes, which must come in order for each target. Its zero value is empty.
type Store struct {
	streams map[model.Fingerprint]*model.SampleStream
	// previous are the series of each target's last scrape.
	previous map[model.Fingerprint][]*model.SampleStream
}

func (s *Store) add(metric model.Metric, at time.Time, value float64) *model.SampleStream {
	if s.streams == nil {
		s.streams, s.previous = map[model.Fingerprint]*model.SampleStream{}, map[model.Fingerprint][]*model.SampleStream{}
	}
	key := metric.Fingerprint()
	if s.streams[key] == nil {
		s.streams[key] = &model.SampleStream{Metric: metric}
	}
	stream := s.streams[key]
	stream.Values = append(stream.Values, model.SamplePair{Timestamp: model.TimeFromUnixNano(at.UnixNano()), Value: model.SampleValue(value)})
	return stream
}

// Backfill adds a page of Prometheus text, with no up series and no stale markers. A label that clashes with the target's gets exported_.
func (s *Store) Backfill(tb testing.TB, target model.LabelSet, at time.Time, page string) (added []*model.SampleStream) {
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(strings.NewReader(page), expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	for {
		var family model.Vector
		err := decoder.Decode(&family)
		if errors.Is(err, io.EOF) {
			return added
		}
		require.NoError(tb, err)
		for _, sample := range family {
			for name, value := range target {
				if own := sample.Metric[name]; own != "" {
					sample.Metric[model.ExportedLabelPrefix+name] = own
				}
				sample.Metric[name] = value
			}
			added = append(added, s.add(sample.Metric, at, float64(sample.Value)))
		}
	}
}

// Scrape adds a page as a scraper does. An empty one is a scrape that failed.
func (s *Store) Scrape(tb testing.TB, target model.LabelSet, at time.Time, page string) {
	up := "up 1\n"
	if page == "" {
		up = "up 0\n"
	}
	s.markStale(target, at, s.Backfill(tb, target, at, page+up))
}

// Remove ends a target, in place of its next scrape.
func (s *Store) Remove(target model.LabelSet, at time.Time) { s.markStale(target, at, nil) }

func (s *Store) markStale(target model.LabelSet, at time.Time, current []*model.SampleStream) {
	for _, stream := range s.previous[target.Fingerprint()] {
		if stream.Values[len(stream.Values)-1].Timestamp != model.TimeFromUnixNano(at.UnixNano()) {
			s.add(stream.Metric, at, math.NaN())
		}
	}
	s.previous[target.Fingerprint()] = current
}

// Recording is one in testdata/captures that has series of scrapes.
type Recording struct {
	Name string
	// Folders are its servers' scrapes.
	Folders []string
}

// Recordings lists all.
func Recordings(tb testing.TB) (all []Recording) {
	root := fixture.Path(tb, "testdata/captures")
	require.NoError(tb, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "scrapes" {
			return err
		}
		name, _, _ := strings.Cut(path[len(root)+1:], string(filepath.Separator))
		if len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, Recording{Name: name})
		}
		all[len(all)-1].Folders = append(all[len(all)-1].Folders, path)
		return fs.SkipDir
	}))
	return all
}

// AddRecording backfills one with its name for the namespace and each server's folder for the pod.
// It returns the times of the first scrape and the last.
func (s *Store) AddRecording(tb testing.TB, name string) (first, last time.Time) {
	all := Recordings(tb)
	var times []time.Time
	for _, folder := range all[slices.IndexFunc(all, func(r Recording) bool { return r.Name == name })].Folders {
		pod := model.LabelValue(filepath.Base(filepath.Dir(folder)))
		target := model.LabelSet{"job": "engines", "namespace": model.LabelValue(name), "pod": pod, "instance": pod + ":8000"}
		entries, err := os.ReadDir(folder)
		require.NoError(tb, err)
		for _, entry := range entries {
			sinceEpoch, err := time.ParseDuration(strings.TrimSuffix(entry.Name(), ".prom.gz") + "s")
			require.NoError(tb, err)
			times = append(times, time.UnixMilli(sinceEpoch.Milliseconds()))
			page := fixture.Read(tb, strings.TrimPrefix(folder, fixture.Path(tb, "testdata")), entry.Name())
			s.Backfill(tb, target, times[len(times)-1], page)
		}
	}
	return slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
}

// Period returns the flags that ask for the time between two scrapes.
func Period(from, to time.Time) []string {
	return []string{"--from", from.Format(time.RFC3339Nano), "--to", to.Format(time.RFC3339Nano)}
}

// AddRun scrapes a simulated fleet that began at start. Each target has the labels job, instance, pod and role, and the extra ones.
func (s *Store) AddRun(tb testing.TB, run *fleetsim.Run, start time.Time, extra model.LabelSet) {
	seen := map[*fleetsim.Scrape]bool{}
	for _, event := range run.Events {
		if event.Scrape == nil || seen[event.Scrape.Scrape] {
			continue
		}
		scrape := event.Scrape.Scrape
		seen[scrape] = true
		target := model.LabelSet{"job": "engines", "instance": model.LabelValue(scrape.Pod.Address), "pod": model.LabelValue(scrape.Pod.Name)}.Merge(extra)
		if scrape.Pod.Role != fleetsim.Whole {
			target["role"] = model.LabelValue(scrape.Pod.Role)
		}
		if scrape.Removed {
			s.Remove(target, start.Add(scrape.At))
		} else {
			s.Scrape(tb, target, start.Add(scrape.At), string(scrape.Text(start)))
		}
	}
}

// Matrix returns what is stored, stale markers included. A test may change it.
func (s *Store) Matrix() model.Matrix {
	matrix := model.Matrix(slices.Collect(maps.Values(s.streams)))
	slices.SortFunc(matrix, func(a, b *model.SampleStream) int { return strings.Compare(a.Metric.String(), b.Metric.String()) })
	return matrix
}

// Serve returns a server that holds the series.
func Serve(matrix model.Matrix) *Server {
	server := &Server{}
	for _, stream := range matrix {
		server.Series = append(server.Series, Series{
			Labels: stream.Metric, Len: len(stream.Values),
			Time:  func(i int) model.Time { return stream.Values[i].Timestamp },
			Value: func(i int) float64 { return float64(stream.Values[i].Value) },
		})
	}
	return server
}
