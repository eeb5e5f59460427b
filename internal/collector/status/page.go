package status

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"html/template"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const (
	// groupsPerPage is shared among the policies, of which each may show at least groupsPerPolicy.
	groupsPerPage, groupsPerPolicy = 20, 3
	// openGroups is how many of a policy's groups start unfolded.
	openGroups = 2
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// assets are what every page is made of. They are built at the first use, since most Collectors serve none.
type assets struct {
	template *template.Template
	style    template.CSS
	// securityPolicy lets the page use its own style and script, and fetch itself.
	securityPolicy string
}

var pageAssets = sync.OnceValue(func() assets {
	style := charts.Style() + pageCSS
	hash := func(text string) string {
		digest := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(digest[:])
	}
	return assets{
		template: charts.NewPage(pageHTML), style: template.CSS(style),
		securityPolicy: fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; connect-src 'self'; img-src data:; "+
			"base-uri 'none'; form-action 'self'; frame-ancestors 'none'", hash(style), hash(pageJS)),
	}
})

type pageView struct {
	*Report
	Style    template.CSS
	Script   template.JS
	Filter   string
	Lateness time.Duration
	Sections []section
}

// section is a policy, and those of its groups that the page has room for.
type section struct {
	*Policy
	Figures  figuresView
	Shown    []groupView
	Matching int
}

type groupView struct {
	*Group
	// ID stays the same from one refresh to the next.
	ID      string
	Open    bool
	Figures figuresView
	Charts  []*charts.Chart
}

type figuresView struct {
	*Summary
	Target float64
}

func (s *Source) page(r *Report, filter string) ([]byte, error) {
	assets := pageAssets()
	shown := pageView{Report: r, Style: assets.style, Script: template.JS(pageJS), Filter: filter, Lateness: s.Config.Lateness}
	room, wanted := max(groupsPerPolicy, groupsPerPage/len(r.Policies)), strings.ToLower(filter)
	for i := range r.Policies {
		p := &r.Policies[i]
		sec := section{Policy: p, Figures: figuresView{&p.Summary, p.Target}}
		for j := range p.Groups {
			g := &p.Groups[j]
			if !strings.Contains(strings.ToLower(p.Name+" "+g.Name), wanted) {
				continue
			}
			if sec.Matching++; sec.Matching <= room {
				sec.Shown = append(sec.Shown, groupView{g, groupID(p, g), sec.Matching <= openGroups, figuresView{&g.Summary, p.Target}, s.charts(p, g, r.At)})
			}
		}
		shown.Sections = append(shown.Sections, sec)
	}
	var page bytes.Buffer
	err := assets.template.Execute(&page, shown)
	return page.Bytes(), err
}

func groupID(p *Policy, g *Group) string {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %t", p.Name, g.Attributes, g.requests != nil)
	return fmt.Sprintf("group-%x", hash.Sum64())
}

// Title names the attainment by its basis.
func (f figuresView) Title() string {
	return map[assess.Basis]string{
		assess.Offered: "Offered attainment", assess.Spans: "Attainment", assess.Histograms: "Attainment by histograms", "": "Attainment",
	}[f.Basis]
}

// Note says whom the attainment counts.
func (f figuresView) Note() string {
	if f.Basis == assess.Offered && f.EngineRequests != nil && f.EngineRequests.Abandoned == nil {
		return "It counts errors and outages, but may miss clients that left."
	}
	return map[assess.Basis]string{
		assess.Offered:    "It counts requests that never finished.",
		assess.Spans:      "It counts only requests that left a span.",
		assess.Histograms: "It rests on scraped metrics alone.",
	}[f.Basis]
}

// Limit writes the limit with its allowances.
func (c Criterion) Limit() string {
	return numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS)
}

// Percent and Count are the number formats of the template.
func (figuresView) Percent(share float64) string { return numbers.Percent(share) }
func (figuresView) Count(count float64) string   { return numbers.Decimals(count, 0) }

// ReplicaTable is nil where there is nothing to show.
func (g groupView) ReplicaTable() *view.Table { return view.ReplicaTable(g.Replicas) }
