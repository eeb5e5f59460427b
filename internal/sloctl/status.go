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
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const (
	statusTimeout   = 10 * time.Second
	maxStatusBytes  = 256 << 20
	maxRefusalBytes = 1 << 10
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
			if !asJSON {
				query := address.Query()
				query.Set(status.GroupsParameter, strconv.Itoa(groupsPrinted))
				address.RawQuery = query.Encode()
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
		return nil, nil, refusal(response)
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

// refusal has the server's own words, if they are plain text.
func refusal(response *http.Response) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		return fmt.Errorf("it answered %s", response.Status)
	}
	words, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // The code alone will do.
	return fmt.Errorf("it answered %s: %s", response.Status, terminal.Text(strings.TrimSpace(string(words))))
}

func printStatus(w io.Writer, r *status.Report) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	terminal.Heading(out, r.Heading())
	for i := range r.Policies {
		printPolicyStatus(out, &r.Policies[i])
	}
	if slices.ContainsFunc(r.Policies, func(p status.Policy) bool { return len(p.Groups) > 0 }) {
		fmt.Fprintln(out)
		terminal.Sentences(out, 0, strings.SplitAfter(view.Explain(statusHeadings...), ". ")...)
	}
	if notice := r.LastNotice(); notice != "" {
		fmt.Fprintf(out, "\nNotice: %s\n", terminal.Text(notice))
	}
	return out.Flush()
}

var statusHeadings = []string{"group", "state", "attainment", "basis", "goodput, req/s", "trace id of the latest miss"}

func printPolicyStatus(w io.Writer, p *status.Policy) {
	var limits []string
	for _, c := range p.Criteria {
		limits = append(limits, c.Key+" "+c.Limit())
	}
	fmt.Fprintf(w, "\n%s\n", terminal.Text("Policy "+p.Name+": "+strings.Join(limits, "; ")+". "+view.Explain(limits...)))
	terminal.Sentences(w, 2, p.State.Words()+": "+p.Reason+".")
	if len(p.Groups) == 0 {
		return
	}
	// An older Collector sends every group, and no count.
	printed, count := p.Groups[:min(len(p.Groups), groupsPrinted)], max(p.GroupCount, len(p.Groups))
	table := &view.Table{Headings: statusHeadings}
	for _, g := range printed {
		goodput, miss := "-", "-"
		if g.GoodputRequests != nil {
			goodput = g.GoodputRequests.Rate()
		}
		if len(g.LatestMisses) > 0 {
			miss = g.LatestMisses[0].TraceID
		}
		table.Rows = append(table.Rows, []string{g.Name, g.State.Words(), g.Attainment.Against(p.Target), cmp.Or(string(g.Basis), "-"), goodput, miss})
	}
	if count > len(printed) {
		table.Note = fmt.Sprintf("These are the worst %d of %d groups; --json has them all.", len(printed), count)
	}
	terminal.Table(w, table)
	for _, g := range printed {
		if len(g.Replicas) > 0 && g.Replicas[0].Trouble != nil {
			fmt.Fprintf(w, "\n  Replicas of %s, worst first:\n", terminal.Text(g.Name))
			terminal.Table(w, view.ReplicaTable(g.Replicas))
		}
	}
}
