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
	var paths []string
	var asResource bool
	var options promrules.Options
	cmd := &cobra.Command{
		Use:   "rules --config COLLECTOR.yaml",
		Short: "Print Prometheus recording and alerting rules for a Collector",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(paths) == 0 {
				return errors.New("give the Collector's configuration with --config")
			}
			// Prometheus reads an annotation as a template.
			if page, err := url.Parse(options.Runbook); err != nil || page.Host == "" || strings.ContainsAny(options.Runbook, "{}#") {
				return fmt.Errorf("--runbook-url %q must be a whole URL, with no braces and no #", options.Runbook)
			}
			collector, err := loadCollector(cmd, paths...)
			if err != nil {
				return err
			}
			for _, warning := range promrules.Warnings(collector) {
				warner(cmd)(warning)
			}
			groups, err := promrules.Groups(options.For(collector))
			if err == nil {
				err = promrules.Write(cmd.OutOrStdout(), groups, asResource)
			}
			if err != nil {
				return exitError{exitInput, err}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&paths, "config", nil, "the Collector's configuration `FILE`; several are merged, as the Collector does")
	flags.UintVar(&options.MinRequests, "min-requests", 10, "how many requests an alert's window must hold")
	flags.BoolVar(&options.PageOnAbandoned, "page-on-abandoned", false, "page for abandoned requests, which include users' stop buttons")
	flags.BoolVar(&options.NoAcute, "no-acute", false, "leave out SLOAcuteBurn, which pages for one bad minute")
	flags.StringVar(&options.Runbook, "runbook-url", promrules.DefaultRunbook, "the `URL` of the runbook, to which each alert's link adds its section")
	flags.BoolVar(&asResource, "prometheus-rule", false, "print a PrometheusRule resource for the Prometheus Operator")
	return cmd
}
