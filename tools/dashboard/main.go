// Command dashboard prints the Grafana dashboard in deploy/grafana.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const (
	ofPolicy          = `slo_policy_name="$policy"`
	model             = "gen_ai_request_model"
	ofModel           = model + `=~"$model"`
	ofGroups          = ofPolicy + ", " + ofModel
	requests          = "slo_requests_total"
	criterionRequests = "slo_criterion_requests_total"
	observations      = "slo_aggregate_observations_total"
	key               = "slo_criterion_key"
	met               = `slo_outcome="met"`
	possible          = `slo_outcome=~"met|unknown"`
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// rate sums a counter of the chosen policy and models over replicas and groups.
func rate(by, metric string, matchers ...string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{%s}[$__rate_interval]))", by, metric, strings.Join(append([]string{ofGroups}, matchers...), ", "))
}

func share(part, whole string) string { return fmt.Sprintf("%s / (%s > 0)", part, whole) }

// measurable withholds a figure that would read as an outage, when some criterion is unknown for every request.
func measurable(expr string) string {
	return fmt.Sprintf("(%s) unless on () (%s > 0 unless %s > 0)", expr,
		rate(key, criterionRequests, `slo_criterion_outcome="unknown"`), rate(key, criterionRequests, `slo_criterion_outcome!="unknown"`))
}

func observedShare(outcomes string) string {
	return share(rate(key, observations, `slo_criterion_outcome=~"`+outcomes+`"`), rate(key, observations))
}

func query(legend, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).LegendFormat(legend)
}

func panel(title, unit, description string, queries ...*prometheus.DataqueryBuilder) *timeseries.PanelBuilder {
	p := timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).Datasource(datasource).Span(12).Height(8).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderNone))
	for i, q := range queries {
		p.WithTarget(q.RefId(string(rune('A' + i))))
	}
	return p
}

func stacked(p *timeseries.PanelBuilder) *timeseries.PanelBuilder {
	return p.Min(0).FillOpacity(50).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// offered is a bound of offered attainment, of the worst group among those that by merges.
func offered(by, bound string) string {
	return fmt.Sprintf("min by (%s) (slo:group_offered_attainment:ratio_rate5m{%s, slo_bound=%q})", by, ofGroups, bound)
}

func inTrouble(by string) string {
	return fmt.Sprintf("max by (%s) (slo_engine_trouble{%s})", by, ofModel)
}

func engines(health string) string {
	return fmt.Sprintf("sum(slo_engines{%s, slo_engine_health=~%q})", ofModel, health)
}

// tile shows a value as of now, so that one from before the data stopped does not stay on show.
func tile(title, unit, description, expr string, steps ...dashboard.Threshold) *stat.PanelBuilder {
	steps = append([]dashboard.Threshold{{Color: "text"}}, steps...) // No data takes the first colour, so that is not green.
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).Datasource(datasource).Span(4).Height(4).
		NoValue("no data").GraphMode(common.BigValueGraphModeNone).ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"last"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		WithTarget(query(title, expr).Instant().RefId("A"))
}

func tiles() []*stat.PanelBuilder {
	return []*stat.PanelBuilder{
		tile("Offered attainment, at least", "percentunit", "Of the worst model, over 5 minutes. Stop buttons and outages count against it. It needs the rules of sloctl.", offered("", "lower")),
		tile("Offered attainment, at most", "percentunit", "Of the worst model, over 5 minutes. Stop buttons are left out. It needs the rules of sloctl.", offered("", "upper")),
		tile("Error budget left", "percentunit", "Of the worst target and group, over 30 days. It needs the rules of sloctl.", "min(slo:error_budget_left:ratio_30d{"+ofGroups+"})"),
		tile("Goodput", "reqps", "Requests that met the policy.", measurable(rate("", requests, met))),
		tile("Engines serving", "short", "Whatever their policy. An idle engine is serving.", engines("serving")),
		tile("Replicas in trouble", "short", "Engines that are stalled, down, starved or slow.",
			fmt.Sprintf("count(%s) or 0 * %s", inTrouble("slo_engine_name"), engines("serving")), dashboard.Threshold{Color: "red", Value: new(1.0)}),
	}
}

func panels() []*timeseries.PanelBuilder {
	all, lower := rate("", requests), share(rate("", requests, met), rate("", requests))
	target := func() *prometheus.DataqueryBuilder { return query("target", "max(slo_target_ratio{"+ofPolicy+"})") }
	dashed := []dashboard.DynamicConfigValue{{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{8, 8}}}}
	return []*timeseries.PanelBuilder{
		panel("Offered attainment of each model", "percentunit", "The share of all requests that met the policy, with or without a span. It needs the rules of sloctl.",
			query("{{"+model+"}} at least", offered(model, "lower")), query("{{"+model+"}} at most", offered(model, "upper")), target()).Max(1).Span(24).
			OverrideByName("target", dashed),
		panel("Error budget left over 30 days", "percentunit", "By the misses that are certain, and by outages. It needs the rules of sloctl.",
			query("{{"+model+"}} {{"+key+"}}", "min by ("+model+", "+key+") (slo:error_budget_left:ratio_30d{"+ofGroups+"})")).Max(1),
		stacked(panel("Replicas in trouble", "short", "A healthy engine has no line.",
			query("{{slo_engine_name}} {{slo_trouble}}", inTrouble("slo_engine_name, slo_trouble")))).Decimals(0),
		panel("Attainment of the spans", "percentunit", "The truth lies in the band: its width is the requests that could not be judged.",
			query("upper", share(rate("", requests, possible), all)), query("lower", measurable(lower)), target()).Max(1).
			OverrideByName("upper", []dashboard.DynamicConfigValue{{Id: "custom.fillBelowTo", Value: "lower"}, {Id: "custom.fillOpacity", Value: 30}}).
			OverrideByName("target", dashed),
		stacked(panel("Offered requests", "reqps", "Every request once, by the witness that saw the most. Only certain misses are missed.",
			query("{{slo_outcome}}", "max by (slo_outcome) ("+rate("slo_outcome, slo_seen_by", "slo_offered_requests_total")+")"))),
		panel("Goodput", "reqps", "Requests that met the policy, against all that were judged.",
			query("goodput", measurable(rate("", requests, met))), query("throughput", all)).Min(0),
		panel("Token goodput", "short", "Output tokens a second.",
			query("of requests that met", measurable(rate("", "slo_tokens_total", met, `gen_ai_token_type="output"`))),
			query("of all", rate("", "slo_tokens_total", `gen_ai_token_type="output"`))).Min(0),
		stacked(panel("Misses by cause", "reqps", "Each dot is an exemplar, and links to the trace of a request that missed.",
			query("{{slo_cause}}", rate("slo_cause", "slo_misses_total")).Exemplar(true))),
		panel("Criteria", "percentunit", "The share of all requests that certainly passed each criterion.",
			query("{{"+key+"}}", rate(key, criterionRequests, `slo_criterion_outcome=~"pass|not_applicable"`)+" / on () group_left () ("+all+" > 0)")).Max(1),
		panel("Criteria, by the engines' histograms", "percentunit", "It needs no tracing. The two lines of a criterion differ by the bucket that its limit cuts.",
			query("{{"+key+"}} at least", observedShare("pass")), query("{{"+key+"}} at most", observedShare("pass|unknown"))).Max(1),
		stacked(panel("Missing evidence", "reqps", "Why criteria could not be judged.",
			query("{{"+key+"}} {{slo_reason}}", rate(key+", slo_reason", "slo_unknowns_total")))),
		stacked(panel("How requests ended", "reqps", "From the engines' own metrics.", query("{{slo_engine_result}}", rate("slo_engine_result", "slo_engine_requests_total")))),
		stacked(panel("Why clients left", "reqps", "The driven away had been failed by the service, and spend the error budget. The stopped pressed a stop button.",
			query("{{slo_abandoned_kind}}", rate("slo_abandoned_kind", "slo_abandoned_total")))),
		stacked(panel("Engine health", "short", "Engines, whatever their policy. An idle engine is serving.",
			query("{{slo_engine_health}}", "sum by (slo_engine_health) (slo_engines{"+ofModel+"})"))).Decimals(0),
		stacked(panel("Engine load", "short", "Requests in all engines, whatever their policy.", query("{{slo_engine_state}}", "sum by (slo_engine_state) (slo_engine_load{"+ofModel+"})"))),
		panel("KV cache", "percentunit", "The fullest engine, whatever its policy.", query("in use", "max(slo_engine_kv_utilization_ratio{"+ofModel+"})")).Min(0).Max(1),
	}
}

func main() {
	//nolint:staticcheck // The v1 schema is the one that every Grafana imports.
	builder := dashboard.NewDashboardBuilder("LLM SLOs").Uid("otelcol-slo").Tags([]string{"slo", "llm"}).
		Time("now-6h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(dashboard.NewQueryVariableBuilder("policy").Label("Policy").Datasource(datasource).Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
			Query(dashboard.StringOrMap{String: new("label_values(slo_criterion_limit_seconds, slo_policy_name)")})).
		// Unlike a list of every value, this All matches the series that have no model too.
		WithVariable(dashboard.NewQueryVariableBuilder("model").Label("Model").Datasource(datasource).Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
			Query(dashboard.StringOrMap{String: new(`label_values({__name__=~"slo_requests_total|slo_engine_requests_total"}, ` + model + ")")}).
			Multi(true).IncludeAll(true).AllValue(".*").
			Current(dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: dashboard.StringOrArrayOfString{String: new("$__all")}}))
	for i, t := range tiles() {
		builder.WithPanel(t.Id(uint32(i + 101)))
	}
	for i, p := range panels() {
		builder.WithPanel(p.Id(uint32(i + 1)))
	}
	built, err := builder.Build()
	if err != nil {
		log.Fatal(err)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(built); err != nil {
		log.Fatal(err)
	}
}
