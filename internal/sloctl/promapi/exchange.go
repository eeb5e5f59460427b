package promapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

const (
	// maxAnswerBytes bounds the memory that one answer takes, once it is decompressed.
	maxAnswerBytes = 64 << 20
	maxRedirects   = 5
)

var (
	errNotAPI  = errors.New("the answer is not that of a Prometheus query API: check the port and the path, or for an engine, end the URL with /metrics")
	errWebPage = errors.New("the answer is a web page, perhaps to log in: check the port and the path, and give any credentials with --header")
	errCutOff  = transient{error: errors.New("the answer was cut off")}

	// tooLarge is how Prometheus, Thanos, Mimir and VictoriaMetrics say so. They have no code for it.
	tooLarge = regexp.MustCompile(`too many (samples|points)|exceeded (the )?maximum|exceeded \w+ limit|exceeds the limit|-search\.max(Samples|Points|Memory)|not enough memory`)
	partial  = regexp.MustCompile(`^"isPartial"\s*:\s*true`)
)

// exchange is one try of a query. It carries the API client's request, and keeps the answer.
type exchange struct {
	client *Client
	body   []byte
	err    error
}

// URL returns the address of an endpoint. None that is used has arguments.
func (e *exchange) URL(endpoint string, _ map[string]string) *url.URL {
	address := *e.client.address.base
	address.Path += endpoint
	return &address
}

// Do returns the response even with an error, as the API client tries GET where POST is refused.
func (e *exchange) Do(ctx context.Context, request *http.Request) (response *http.Response, body []byte, err error) {
	response, e.body, e.err = e.client.send(request.WithContext(ctx))
	if e.err == nil && response.StatusCode == http.StatusNoContent {
		e.err = errNotAPI
	}
	return response, e.body, e.err
}

// explain replaces an error of the API client, which may quote any part of the answer.
func (e *exchange) explain(err error) error {
	text := bytes.TrimSpace(e.body)
	failure, isAPIError := errors.AsType[*v1.Error](err)
	switch {
	case e.err != nil:
		return e.err
	case isAPIError && failure.Type != v1.ErrBadResponse:
		return e.client.refusal("the query failed", failure.Msg)
	case len(text) == 0 || (text[0] == '{' && !json.Valid(text)):
		return errCutOff
	default:
		return errNotAPI
	}
}

// isPartial finds VictoriaMetrics' flag, which the API client drops. Inside a label, the quotes would be escaped.
func isPartial(body []byte) bool {
	at := bytes.LastIndex(body, []byte(`"isPartial"`))
	return at >= 0 && partial.Match(body[at:])
}

// send adds the credentials, and returns an error for all but a whole and successful answer.
func (c *Client) send(request *http.Request) (*http.Response, []byte, error) {
	c.authorize(request)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, c.networkError(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, c.maxBytes+1))
	switch {
	case err != nil:
		return response, nil, errCutOff
	case response.StatusCode/100 != 2:
		return response, nil, c.statusError(response, body)
	case int64(len(body)) > c.maxBytes:
		return response, nil, fmt.Errorf("%w: its answer has more than %d MiB", ErrTooLarge, c.maxBytes>>20)
	case isWebPage(body):
		return response, nil, errWebPage
	default:
		return response, body, nil
	}
}

func (c *Client) authorize(request *http.Request) {
	request.Header.Set("User-Agent", "sloctl")
	maps.Copy(request.Header, c.header)
	if host := c.header.Get("Host"); host != "" {
		request.Host = host
	}
	if user := c.address.user; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+c.address.parameters.Encode(), "&")
}

// stayOnServer follows no redirect that would give the headers to another server, or lose the query.
func stayOnServer(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func isWebPage(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) }

func (c *Client) networkError(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return transient{error: errors.New("the server closed the connection without an answer")}
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the connection was refused: check the host and the port")
	default:
		return errors.New("no answer: " + c.quote(err.Error()))
	}
}

func (c *Client) statusError(response *http.Response, body []byte) error {
	answered := strings.TrimSpace(fmt.Sprintf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if to, err := response.Location(); err == nil {
		shown := url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}
		return fmt.Errorf("it redirects to %s: give that server's own URL, or if that is to log in, give credentials with --header", c.quote(shown.String()))
	}
	err := c.refusal(answered, reasonIn(body))
	if errors.Is(err, ErrTooLarge) && response.StatusCode != http.StatusTooManyRequests {
		return err
	}
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return transient{err, response.Header.Get("Retry-After")}
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w; check the credentials: user:password@ in the URL, or a token or a tenant in --header", err)
	case http.StatusNotFound:
		return fmt.Errorf("%w; check the port and the path: Mimir's is /prometheus, and an engine's own is /metrics", err)
	default:
		return err
	}
}

func (c *Client) refusal(what, reason string) error {
	if quoted := c.quote(reason); quoted != "" {
		what += ": " + quoted
	}
	if tooLarge.MatchString(reason) {
		return fmt.Errorf("%w: %s", ErrTooLarge, what)
	}
	return errors.New(what)
}

// reasonIn returns the API's own error, or a proxy's plain text.
func reasonIn(body []byte) string {
	var answer struct{ Error, Message string }
	switch {
	case json.Unmarshal(body, &answer) == nil:
		return answer.Error + answer.Message
	case isWebPage(body):
		return ""
	default:
		return string(body)
	}
}
