// Package fakeprom stands in for Prometheus's query API. It answers only for plain selectors, with Prometheus's look-back and stale markers.
package fakeprom

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sort"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

const (
	lookBack  = 5 * time.Minute
	maxPoints = 11_000
)

// Series gives its samples by their positions, so that a long one need not be stored. A value of NaN is a stale marker.
type Series struct {
	Labels model.Metric
	Len    int
	Time   func(i int) model.Time
	Value  func(i int) float64
}

// after returns the position of the first sample after a time.
func (s Series) after(at model.Time) int {
	return sort.Search(s.Len, func(i int) bool { return s.Time(i) > at })
}

// Server is an http.Handler.
type Server struct {
	Series []Series
	// MaxSamples, if set, is the most in one answer.
	MaxSamples int
	// Served counts the samples in all answers.
	Served atomic.Int64
}

// Start serves on loopback until the test ends, and returns the URL.
func (s *Server) Start(tb testing.TB) string {
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	return server.URL
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := map[string]func(*http.Request) ([]byte, error){
		"/api/v1/series": s.list, "/api/v1/query": s.query, "/api/v1/query_range": s.queryRange,
	}[r.URL.Path]
	if answer == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	data, err := answer(r)
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		_ = json.NewEncoder(w).Encode(map[string]string{"status": "error", "errorType": "execution", "error": err.Error()})
		return
	}
	_, _ = fmt.Fprintf(w, `{"status":"success","data":%s}`, data)
}

func timeOf(r *http.Request, name string) model.Time {
	seconds, _ := strconv.ParseFloat(r.FormValue(name), 64) // The client writes only numbers.
	return model.Time(math.Round(seconds * 1000))
}

// matching returns the series of a selector, and its range if it has one.
func (s *Server) matching(query string) (found []Series, length time.Duration, err error) {
	expr, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		return nil, 0, err
	}
	if ranged, isRanged := expr.(*parser.MatrixSelector); isRanged {
		expr, length = ranged.VectorSelector, ranged.Range
	}
	selector, isSelector := expr.(*parser.VectorSelector)
	if !isSelector {
		return nil, 0, nil
	}
	for _, series := range s.Series {
		fails := func(m *labels.Matcher) bool { return !m.Matches(string(series.Labels[model.LabelName(m.Name)])) }
		if !slices.ContainsFunc(selector.LabelMatchers, fails) {
			found = append(found, series)
		}
	}
	return found, length, nil
}

func (s *Server) list(r *http.Request) ([]byte, error) {
	if err := r.ParseForm(); err != nil {
		return nil, err
	}
	var found []Series
	for _, selector := range r.Form["match[]"] {
		more, _, err := s.matching(selector)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	listed := []model.Metric{}
	for _, series := range found {
		if series.after(timeOf(r, "start")-1) < series.after(timeOf(r, "end")) {
			listed = append(listed, series.Labels)
		}
	}
	return json.Marshal(listed)
}

// valueAt returns NaN where a query finds none.
func (s Series) valueAt(at model.Time) float64 {
	if last := s.after(at) - 1; last >= 0 && at.Sub(s.Time(last)) < lookBack {
		return s.Value(last)
	}
	return math.NaN()
}

func (s *Server) query(r *http.Request) ([]byte, error) {
	found, length, err := s.matching(r.FormValue("query"))
	if err != nil {
		return nil, err
	}
	at := timeOf(r, "time")
	if length > 0 {
		return s.matrix(found, func(series Series, add func(model.Time, float64)) {
			for i, end := series.after(at.Add(-length)), series.after(at); i < end; i++ {
				add(series.Time(i), series.Value(i))
			}
		})
	}
	vector := model.Vector{}
	for _, series := range found {
		if value := series.valueAt(at); !math.IsNaN(value) {
			vector = append(vector, &model.Sample{Metric: series.Labels, Timestamp: at, Value: model.SampleValue(value)})
		}
	}
	result, err := json.Marshal(vector)
	return fmt.Appendf(nil, `{"resultType":"vector","result":%s}`, result), err
}

func (s *Server) queryRange(r *http.Request) ([]byte, error) {
	found, _, err := s.matching(r.FormValue("query"))
	if err != nil {
		return nil, err
	}
	start, end, step := timeOf(r, "start"), timeOf(r, "end"), timeOf(r, "step")
	if step <= 0 || (end-start)/step > maxPoints {
		return nil, errors.New("exceeded maximum resolution of 11,000 points per timeseries")
	}
	return s.matrix(found, func(series Series, add func(model.Time, float64)) {
		for at := start; at <= end; at += step {
			add(at, series.valueAt(at))
		}
	})
}

// matrix writes by hand, so that a benchmark spends its time in the client.
func (s *Server) matrix(found []Series, samples func(Series, func(model.Time, float64))) ([]byte, error) {
	var result, values []byte
	count := 0
	for _, series := range found {
		values = values[:0]
		samples(series, func(at model.Time, value float64) {
			if math.IsNaN(value) {
				return
			}
			count++
			values = strconv.AppendFloat(append(values, ",["...), float64(at)/1000, 'f', -1, 64)
			values = append(strconv.AppendFloat(append(values, `,"`...), value, 'f', -1, 64), `"]`...)
		})
		if len(values) == 0 {
			continue
		}
		metric, err := json.Marshal(series.Labels)
		if err != nil {
			return nil, err
		}
		result = fmt.Appendf(result, `,{"metric":%s,"values":[%s]}`, metric, values[1:])
	}
	if s.MaxSamples > 0 && count > s.MaxSamples {
		return nil, errors.New("query processing would load too many samples into memory in query execution")
	}
	s.Served.Add(int64(count))
	return fmt.Appendf(nil, `{"resultType":"matrix","result":[%s]}`, result[min(1, len(result)):]), nil
}
