package sloctl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
)

// hostAndPort is a URL that lacks its scheme.
var hostAndPort = regexp.MustCompile(`^([^/]*@)?[\w.-]+:\d+([/?].*)?$`)

// inputFlags say what to read of files or of a server.
type inputFlags struct {
	from, to eval.Time
	selector promapi.Selector
	// headers are parsed later, as the flag library would quote a bad one.
	headers []string
	timeout time.Duration
}

func (f *inputFlags) declareInput(cmd *cobra.Command) {
	cmd.Flags().Var(&f.from, "from", "use only what ended after this")
	cmd.Flags().Var(&f.to, "to", "use only what ended by this; a date's own day is left out")
	cmd.Flags().Var(&f.selector, "selector", `with a URL, read only the series that match, as in '{namespace="llm"}'`)
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "with a URL, send `'NAME: VALUE'`; @FILE reads one from each line, which keeps a token off the command line")
	cmd.Flags().DurationVar(&f.timeout, "timeout", promapi.DefaultTimeout, "with a URL, how long one query may take")
}

// evaluate judges the files or the URL. It passes on the warnings, and returns them for a page.
func (f *inputFlags) evaluate(cmd *cobra.Command, warn func(string), options eval.Options, arguments []string) ([]*eval.Evaluation, []string, error) {
	server, err := f.server(cmd, arguments)
	if err != nil {
		return nil, nil, err
	}
	if hint := eval.LastDayHint(f.from, f.to); hint != "" {
		warn(hint)
	}
	options.From, options.To = f.from, f.to
	if server == nil {
		return read(cmd, "", options, capture.Reader{Stdin: cmd.InOrStdin(), Warn: warn}, arguments...)
	}
	defer server.Close()
	if !server.IsScrape() {
		options.Server = server
		return read(cmd, "", options, capture.Reader{Warn: warn})
	}
	if flag := firstGiven(cmd, "from", "to", "selector"); flag != "" {
		return nil, nil, fmt.Errorf("--%s needs a history, and /metrics is one scrape: give the URL of the Prometheus that scrapes it", flag)
	}
	page, err := server.Scrape(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	evaluations, warnings, err := read(cmd, "", options, capture.Reader{Stdin: bytes.NewReader(page), StdinName: server.String(), Warn: warn}, capture.Stdin)
	if unread, ok := errors.AsType[*capture.Error](err); ok { // The parser quotes the page.
		unread.Err = errors.New(server.Hide(unread.Err.Error()))
	}
	return evaluations, warnings, err
}

// server returns nil for files. Its errors quote no argument, as a header that lost its quotes falls among them.
func (f *inputFlags) server(cmd *cobra.Command, arguments []string) (*promapi.Client, error) {
	header, err := promapi.ParseHeaders(f.headers)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--header: %w", err)
	case slices.ContainsFunc(arguments, lacksScheme):
		return nil, errors.New("start a server's address with http:// or https://")
	case !slices.ContainsFunc(arguments, promapi.IsURL):
		if flag := firstGiven(cmd, "selector", "header", "timeout"); flag != "" {
			return nil, fmt.Errorf("--%s is for a URL, such as http://prometheus:9090; files are read whole", flag)
		}
		return nil, nil
	case len(arguments) > 1:
		return nil, errors.New("give one URL and nothing else, lest a request be counted twice: " +
			"for several Prometheus servers, give the one that queries them all, or run once for each")
	case f.timeout <= 0:
		return nil, errors.New("--timeout: give a time above 0, such as 2m")
	}
	return promapi.New(arguments[0], promapi.Options{Header: header, Selector: f.selector, Timeout: f.timeout})
}

// inputName is for a report. It leaves out a URL's secrets, and all but the first few of many paths.
func (f *inputFlags) inputName(arguments []string) string {
	if promapi.IsURL(arguments[0]) {
		server, err := promapi.New(arguments[0], promapi.Options{})
		if err != nil {
			return "a server"
		}
		return strings.TrimSpace(server.String() + " " + f.selector.String())
	}
	return pathsName(arguments...)
}

func pathsName(paths ...string) string {
	names := slices.Clone(paths)
	if i := slices.Index(names, capture.Stdin); i >= 0 {
		names[i] = "standard input"
	}
	return assess.Named(names)
}

func lacksScheme(argument string) bool {
	_, err := os.Lstat(argument)
	return err != nil && hostAndPort.MatchString(argument)
}

func firstGiven(cmd *cobra.Command, flags ...string) string {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return flags[i]
	}
	return ""
}

func needInput(_ *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return errors.New("give at least one file or folder, - for standard input, or a Prometheus's URL")
	}
	return nil
}

// needPaths is for the commands that look at single requests.
func needPaths(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("give at least one file or folder, or - for standard input")
	}
	return refuseURL(cmd, paths)
}

func refuseURL(cmd *cobra.Command, paths []string) error {
	if slices.ContainsFunc(paths, promapi.IsURL) {
		return fmt.Errorf("%s needs spans, recorded in files, and a URL gives only metrics: sloctl eval and sloctl suggest read those", cmd.Name())
	}
	return nil
}
