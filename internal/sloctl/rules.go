package sloctl

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promrules"
)

func rulesCommand() *cobra.Command {
	var path string
	var options promrules.Options
	cmd := &cobra.Command{
		Use:   "rules --config COLLECTOR.yaml",
		Short: "Print Prometheus recording and alerting rules for a Collector's policies",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path == "" {
				return errors.New("give the Collector's configuration with --config")
			}
			// Prometheus reads an annotation as a template.
			if page, err := url.Parse(options.Runbook); err != nil || page.Host == "" || strings.ContainsAny(options.Runbook, "{}#") {
				return fmt.Errorf("--runbook-url %q must be a whole URL, with no braces and no #", options.Runbook)
			}
			collector, err := loadCollector(cmd, path)
			if err != nil {
				return err
			}
			if err := promrules.Write(cmd.OutOrStdout(), collector, options); err != nil {
				return exitError{exitInput, err}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "config", "", "the Collector's configuration `FILE`")
	flags.UintVar(&options.MinRequests, "min-requests", 10, "how many requests an alert's window must hold")
	flags.BoolVar(&options.PageOnAbandoned, "page-on-abandoned", false, "page for abandoned requests, which include users' stop buttons")
	flags.BoolVar(&options.NoAcute, "no-acute", false, "leave out SLOAcuteBurn, which pages for one bad minute")
	flags.StringVar(&options.Runbook, "runbook-url", promrules.DefaultRunbook, "the `URL` of the runbook, to which each alert's link adds its section")
	flags.BoolVar(&options.Resource, "prometheus-rule", false, "print a PrometheusRule resource for the Prometheus Operator")
	return cmd
}
