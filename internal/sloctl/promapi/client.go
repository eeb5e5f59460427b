// Package promapi asks a Prometheus-compatible server. It retries what may be retried,
// keeps the server's warnings, and lets no secret into a message.
package promapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

const (
	// DefaultTimeout is far more than one query of a history takes.
	DefaultTimeout = time.Minute
	// maxWarnings bounds the list, as a server may word its warning anew for each query.
	maxWarnings = 5
)

// ErrTooLarge is a query that asks for more than the server, or this client, takes at once. A shorter one may succeed.
var ErrTooLarge = errors.New("the query is too large")

// Error is a server that gave no usable answer.
type Error struct {
	// Server is the address, without secrets.
	Server string
	Err    error
}

func (e *Error) Error() string { return e.Server + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Options are all optional.
type Options struct {
	Header   http.Header
	Selector Selector
	// Timeout limits each query.
	Timeout time.Duration
	// Transport stands in for the network.
	Transport http.RoundTripper
}

// Client asks one server. Several goroutines may use it at once. All its queries fail with an *Error.
type Client struct {
	// Selector is the user's. Queries are sent as they are written, so build them with its Of.
	Selector Selector

	address  address
	header   http.Header
	timeout  time.Duration
	http     *http.Client
	secrets  secrets
	maxBytes int64

	mutex    sync.Mutex
	warnings []string
}

// New takes the server's URL as people paste it.
func New(rawURL string, options Options) (*Client, error) {
	address, err := parseAddress(rawURL)
	if err != nil {
		return nil, err
	}
	if address.user != nil && options.Header.Get("Authorization") != "" {
		return nil, errors.New("give either a user in the URL or an Authorization header, not both")
	}
	if options.Transport == nil {
		options.Transport = http.DefaultTransport.(*http.Transport).Clone()
	}
	return &Client{
		Selector: options.Selector,
		address:  address,
		header:   options.Header,
		timeout:  cmp.Or(options.Timeout, DefaultTimeout),
		http:     &http.Client{Transport: options.Transport, CheckRedirect: stayOnServer},
		secrets:  secretsOf(address, options.Header),
		maxBytes: maxAnswerBytes,
	}, nil
}

// String is the server's address, without secrets.
func (c *Client) String() string { return c.address.base.String() }

// Close ends the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Warnings says why answers so far may lack data. Whoever judges by them must report these, and pass no gate.
func (c *Client) Warnings() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.warnings)
}

// QueryRange evaluates an expression at each step.
func (c *Client) QueryRange(ctx context.Context, query string, steps v1.Range) (model.Matrix, error) {
	return ask(ctx, c, func(ctx context.Context, api v1.API) (model.Matrix, v1.Warnings, error) {
		return as[model.Matrix](api.QueryRange(ctx, query, steps))
	})
}

// Query evaluates an expression at one time.
func (c *Client) Query(ctx context.Context, query string, at time.Time) (model.Vector, error) {
	return ask(ctx, c, func(ctx context.Context, api v1.API) (model.Vector, v1.Warnings, error) {
		return as[model.Vector](api.Query(ctx, query, at))
	})
}

// Samples returns what is stored for a selector after one time and up to another, with the times of the scrapes and no stale markers.
func (c *Client) Samples(ctx context.Context, selector string, after, upTo time.Time) (model.Matrix, error) {
	query := fmt.Sprintf("%s[%dms]", selector, upTo.UnixMilli()-after.UnixMilli())
	matrix, err := ask(ctx, c, func(ctx context.Context, api v1.API) (model.Matrix, v1.Warnings, error) {
		return as[model.Matrix](api.Query(ctx, query, time.UnixMilli(upTo.UnixMilli())))
	})
	// Before version 3, Prometheus also returns a sample at the very start.
	for _, series := range matrix {
		series.Values = slices.DeleteFunc(promdata.WithoutStaleMarkers(series.Values), func(s model.SamplePair) bool { return int64(s.Timestamp) <= after.UnixMilli() })
	}
	return slices.DeleteFunc(matrix, func(s *model.SampleStream) bool { return len(s.Values)+len(s.Histograms) == 0 }), err
}

// Series lists the series that match any of the selectors. Servers also list some from just outside the period.
func (c *Client) Series(ctx context.Context, selectors []string, from, to time.Time) ([]model.LabelSet, error) {
	return ask(ctx, c, func(ctx context.Context, api v1.API) ([]model.LabelSet, v1.Warnings, error) {
		return api.Series(ctx, selectors, from, to)
	})
}

// IsScrape tells that the URL is an engine's own /metrics, and not a query API.
func (c *Client) IsScrape() bool { return strings.HasSuffix(c.address.base.Path, "/metrics") }

// Scrape reads an engine's /metrics.
func (c *Client) Scrape(ctx context.Context) (text []byte, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.String(), http.NoBody)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", "text/plain")
		_, text, err = c.send(request) //nolint:bodyclose // send has read and closed it.
		return err
	})
	return text, err
}

func as[T model.Value](value model.Value, warnings v1.Warnings, err error) (T, v1.Warnings, error) {
	result, isT := value.(T)
	if err == nil && (!isT || hasNull(value)) {
		err = errNotAPI
	}
	return result, warnings, err
}

func hasNull(value model.Value) bool {
	matrix, _ := value.(model.Matrix)
	vector, _ := value.(model.Vector)
	return slices.Contains(matrix, nil) || slices.Contains(vector, nil)
}

func ask[T any](ctx context.Context, c *Client, query func(context.Context, v1.API) (T, v1.Warnings, error)) (result T, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		exchange := &exchange{client: c}
		answer, warnings, err := query(ctx, v1.NewAPI(exchange))
		if err != nil {
			return exchange.explain(err)
		}
		c.keep(Doubts(warnings, isPartial(exchange.body)))
		result = answer
		return nil
	})
	return result, err
}

func (c *Client) keep(doubts []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, doubt := range doubts {
		warning := c.String() + ": " + c.quote(doubt)
		if len(c.warnings) < maxWarnings && !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
}

// Doubts returns the reasons that an answer itself gives why it may lack data.
func Doubts(warnings []string, partial bool) (doubts []string) {
	for _, warning := range warnings {
		// Prometheus 2 lists its remarks on a query's style among the warnings.
		if !strings.HasPrefix(warning, "PromQL info:") {
			doubts = append(doubts, "the answer may lack data, as the server warned: "+warning)
		}
	}
	if partial {
		doubts = append(doubts, "the answer is partial, as some of the server's storage did not answer")
	}
	return doubts
}
