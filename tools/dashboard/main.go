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
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const (
	ofPolicy          = `slo_policy_name="$policy"`
	requests          = "slo_requests_total"
	criterionRequests = "slo_criterion_requests_total"
	observations      = "slo_aggregate_observations_total"
	key               = "slo_criterion_key"
	met               = `slo_outcome="met"`
	possible          = `slo_outcome=~"met|unknown"`
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// rate sums a counter of the chosen policy over replicas and groups.
func rate(by, metric string, matchers ...string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{%s}[$__rate_interval]))", by, metric, strings.Join(append([]string{ofPolicy}, matchers...), ", "))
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

func panels() []*timeseries.PanelBuilder {
	all, lower := rate("", requests), share(rate("", requests, met), rate("", requests))
	return []*timeseries.PanelBuilder{
		panel("Attainment", "percentunit", "The truth lies in the band: its width is the requests that could not be judged.",
			query("upper", share(rate("", requests, possible), all)), query("lower", measurable(lower)), query("target", "max(slo_target_ratio{"+ofPolicy+"})")).Max(1).
			OverrideByName("upper", []dashboard.DynamicConfigValue{{Id: "custom.fillBelowTo", Value: "lower"}, {Id: "custom.fillOpacity", Value: 30}}).
			OverrideByName("target", []dashboard.DynamicConfigValue{{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{8, 8}}}}),
		panel("Offered beside span attainment", "percentunit", "Offered counts the requests that left no span. It needs the engines' metrics, and the rules of sloctl.",
			query("of spans", `sum(slo:goodput_requests:rate5m{`+ofPolicy+`, slo_bound="lower"}) / (sum(rate(`+requests+`{`+ofPolicy+`}[5m])) > 0)`),
			query("of offered", `slo:offered_attainment:ratio_rate5m{`+ofPolicy+`, slo_bound="lower"}`)).Max(1),
		panel("Goodput", "reqps", "Requests that met the policy, against all that were judged.",
			query("goodput", measurable(rate("", requests, met))), query("throughput", all)).Min(0),
		panel("Token goodput", "short", "Output tokens a second.",
			query("of requests that met", measurable(rate("", "slo_tokens_total", met, `gen_ai_token_type="output"`))),
			query("of all", rate("", "slo_tokens_total", `gen_ai_token_type="output"`))).Min(0),
		panel("Error budget left over 30 days", "percentunit", "Of the worst group, by the misses that are certain. It needs the rules of sloctl.",
			query("{{"+key+"}}", "min by ("+key+") (slo:error_budget_left:ratio_30d{"+ofPolicy+"})")).Max(1),
		stacked(panel("Misses by cause", "reqps", "Each dot is an exemplar, and links to the trace of a request that missed.",
			query("{{slo_cause}}", rate("slo_cause", "slo_misses_total")).Exemplar(true))),
		panel("Criteria", "percentunit", "The share of all requests that certainly passed each criterion.",
			query("{{"+key+"}}", rate(key, criterionRequests, `slo_criterion_outcome=~"pass|not_applicable"`)+" / on () group_left () ("+all+" > 0)")).Max(1),
		panel("Criteria, by the engines' histograms", "percentunit", "It needs no tracing. The two lines of a criterion differ by the bucket that its limit cuts.",
			query("{{"+key+"}} at least", observedShare("pass")), query("{{"+key+"}} at most", observedShare("pass|unknown"))).Max(1),
		stacked(panel("Missing evidence", "reqps", "Why criteria could not be judged.",
			query("{{"+key+"}} {{slo_reason}}", rate(key+", slo_reason", "slo_unknowns_total")))),
		stacked(panel("How requests ended", "reqps", "From the engines' own metrics.", query("{{slo_engine_result}}", rate("slo_engine_result", "slo_engine_requests_total")))),
		stacked(panel("Engine load", "short", "Requests in all engines, whatever their policy.", query("{{slo_engine_state}}", "sum by (slo_engine_state) (slo_engine_load)"))),
		panel("KV cache", "percentunit", "The fullest engine, whatever its policy.", query("in use", "max(slo_engine_kv_utilization_ratio)")).Min(0).Max(1),
	}
}

func main() {
	//nolint:staticcheck // The v1 schema is the one that every Grafana imports.
	builder := dashboard.NewDashboardBuilder("LLM SLOs").Uid("otelcol-slo").Tags([]string{"slo", "llm"}).
		Time("now-6h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(dashboard.NewQueryVariableBuilder("policy").Label("Policy").Datasource(datasource).Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
			Query(dashboard.StringOrMap{String: new("label_values(slo_criterion_limit_seconds, slo_policy_name)")}))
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
