package promrules

import (
	"fmt"
	"strings"
)

const (
	page   = "page"
	ticket = "ticket"

	// subject starts a summary with the alert's dimensions and policy, whichever have a value.
	subject = `{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}`
)

type alert struct {
	name, severity, hold string
	expr, summary        string
	// keptWhile has the groups in which the alert, once it fires, must not resolve.
	keptWhile    string
	namesEngines bool
}

func (o Options) rule(a alert) Rule {
	if a.keptWhile != "" {
		// A kept alert has the value -1, which no measurement has.
		a.expr = fmt.Sprintf(`(%s) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname=%q, alertstate="firing"}) and on ($dimensions) %s)`,
			a.expr, a.name, a.keptWhile)
		a.summary = "{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}" + a.summary + "{{ end }}"
	}
	if a.namesEngines {
		a.summary += engineNames
	}
	return Rule{
		Alert: a.name, Expr: a.expr, For: a.hold,
		Labels:      map[string]string{"severity": a.severity},
		Annotations: map[string]string{"summary": subject + a.summary, "runbook_url": o.Runbook + "#" + strings.ToLower(a.name)},
	}
}
