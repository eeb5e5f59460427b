package sloctl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const (
	statusTimeout  = 10 * time.Second
	maxStatusBytes = 256 << 20
	// groupsPrinted is how many of a policy's groups the text has. The JSON has them all.
	groupsPrinted = 10
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [--json] URL",
		Short: "Ask a running Collector whether its policies are being met",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := statusURL(args[0])
			if err != nil {
				return err
			}
			report, body, err := fetchStatus(cmd.Context(), address)
			if err != nil {
				return exitError{exitUndecided, fmt.Errorf("no status from %s: %w", address.Redacted(), err)}
			}
			if asJSON {
				_, err = cmd.OutOrStdout().Write(append(body, '\n'))
			} else {
				err = printStatus(cmd.OutOrStdout(), report)
			}
			return cmp.Or(statusExit(report.State), err)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the JSON of "+status.Path)
	return cmd
}

func statusExit(state status.State) error {
	switch state {
	case status.OK:
		return nil
	case status.Failing:
		return exitError{exitFailed, errors.New("the state is failing")}
	default:
		return exitError{exitUndecided, fmt.Errorf("the state is %s", state)}
	}
}

// statusURL takes the address of the page or of its JSON, with or without a scheme.
func statusURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("give the address of the status page, such as http://127.0.0.1:8890")
	}
	if !strings.HasSuffix(address.Path, status.Path) {
		address = address.JoinPath(status.Path)
	}
	return address, nil
}

func fetchStatus(ctx context.Context, address *url.URL) (*status.Report, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, nil, err
	}
	request.Close = true
	response, err := (&http.Client{Timeout: statusTimeout}).Do(request)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("it answered %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxStatusBytes))
	if err != nil {
		return nil, nil, err
	}
	var report status.Report
	if json.Unmarshal(body, &report) != nil || report.State == "" || len(report.Policies) == 0 {
		return nil, nil, errors.New("the answer is not the status of an slo component; give the address in its status.endpoint")
	}
	return &report, body, nil
}

func printStatus(w io.Writer, r *status.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i := range cells {
			cells[i] = terminal.Text(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	line(r.State.Words() + ": " + r.Reason + ".")
	if r.Notice != "" {
		line("Notice: " + r.Notice)
	}
	for _, advice := range r.Advice {
		line("- " + advice)
	}
	for _, p := range r.Policies {
		line()
		if line("Policy " + p.Name); len(r.Policies) > 1 {
			line("  " + p.State.Words() + ": " + p.Reason + ".")
		}
		if len(p.Groups) > 0 {
			line("  group", "state", "attainment", "basis", "goodput, req/s", "latest miss")
		}
		for _, g := range p.Groups[:min(len(p.Groups), groupsPrinted)] {
			miss := "-"
			if len(g.LatestMisses) > 0 {
				miss = g.LatestMisses[0].TraceID
			}
			line("  "+g.Name, g.State.Words(), g.Attainment.Percent(), cmp.Or(string(g.Basis), "-"), g.GoodputRequests.Rate(), miss)
		}
		for _, g := range p.Groups[:min(len(p.Groups), groupsPrinted)] {
			if len(g.Replicas) > 0 && g.Replicas[0].Trouble != nil {
				line()
				line("  Replicas of " + g.Name + ", worst first:")
				terminal.Table(table, view.ReplicaTable(g.Replicas))
			}
		}
		if len(p.Groups) > groupsPrinted {
			line(fmt.Sprintf("  These are the worst %d of %d groups; --json has them all.", groupsPrinted, len(p.Groups)))
		}
	}
	line()
	line(fmt.Sprintf("This covers one Collector, %s, as of %s.", r.Collector.InstanceID, r.At.Format(time.RFC3339)))
	return table.Flush()
}
