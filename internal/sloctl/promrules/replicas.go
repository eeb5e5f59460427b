package promrules

const troubledEngines = "slo:trouble:info"

// troubleRule keeps a few engines of each group and trouble, so that a summary stays short when a whole fleet fails.
func troubleRule() Rule {
	return record(troubledEngines, `topk by ($dimensions, slo_trouble) (5, group by ($dimensions, slo_engine_name, slo_trouble) (slo_engine_trouble))`)
}

// engineNames ends a summary with the group's engines that are in trouble. Names stay out of an alert's labels, or each
// further engine would page again. The template compares the groups, so that no label's value becomes part of a query.
const engineNames = `{{range query "` + troubledEngines + `"}}{{$ours := true}}` +
	`{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}` +
	`{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}`
