package status

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const (
	// groupsPerPage is shared among the policies, of which each may show at least groupsPerPolicy.
	groupsPerPage, groupsPerPolicy = 20, 3
	// openGroups is how many of a policy's worst groups start unfolded, unless they are OK.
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
	Heading  view.Heading
	Filter   string
	Sections []section
}

// section is a policy, and those of its groups that the page has room for.
type section struct {
	*Policy
	Limits string
	// Figures is nil where the sum would repeat the only group, or count groups that the filter hides.
	Figures  *figuresView
	Shown    []groupView
	Matching int
}

type groupView struct {
	Group
	// ID stays the same from one refresh to the next.
	ID      string
	Open    bool
	Figures figuresView
	Causes  []view.Cause
	Charts  []*charts.Chart
}

func (s *Source) writePage(w io.Writer, r *Report, wanted selection) error {
	assets := pageAssets()
	page := pageView{Report: r, Style: assets.style, Script: template.JS(pageJS), Heading: r.Heading(), Filter: wanted.filter}
	if lateness := s.Config.Lateness; lateness > 0 {
		page.Heading.Facts = append(page.Heading.Facts, view.Fact{Label: "Left out", Value: "the last " + view.Length(lateness) + ", for late spans"})
	}
	for i := range r.Policies {
		p := &r.Policies[i]
		sec := s.section(p, wanted, max(groupsPerPolicy, groupsPerPage/len(r.Policies)), r.At)
		if sec.Matching > 0 || wanted.hasText(p.Name) {
			page.Sections = append(page.Sections, sec)
		}
	}
	return assets.template.Execute(w, page)
}

func (s *Source) section(p *Policy, wanted selection, room int, now time.Time) section {
	sec := section{Policy: p, Limits: view.Limits(p.counts.Policy)}
	for i := range p.assessed.Groups {
		assessed := &p.assessed.Groups[i]
		if !wanted.matches(p, assessed) {
			continue
		}
		if sec.Matching++; sec.Matching <= room || wanted.keeps(s.groupID(p, assessed)) {
			sec.Shown = append(sec.Shown, s.groupView(p, assessed, now))
		}
	}
	for i := range min(len(sec.Shown), openGroups) {
		g := &sec.Shown[i]
		g.Open = sec.Matching == 1 || g.State == Failing || g.State == AtRisk
	}
	if p.GroupCount > 1 && sec.Matching == p.GroupCount {
		sec.Figures = &figuresView{p.Summary, p.Target}
	}
	return sec
}

func (s *Source) groupView(p *Policy, assessed *assess.Group, now time.Time) groupView {
	g := s.group(p, assessed)
	return groupView{
		Group: g, ID: s.groupID(p, assessed), Figures: figuresView{g.Summary, p.Target},
		Causes: view.Causes(assessed.Evidence), Charts: s.charts(p, assessed, now),
	}
}

// ReplicaTable is nil where there is nothing to show.
func (g groupView) ReplicaTable() *view.Table { return view.ReplicaTable(g.Replicas) }

// CriteriaTable has a row for each limit.
func (g groupView) CriteriaTable() *view.Table {
	rows := make([]view.Criterion, len(g.Criteria))
	for i, c := range g.Criteria {
		rows[i] = view.Criterion{Key: c.Key, Limit: c.Limit(), Attainment: c.Attainment, Target: c.Target}
	}
	return view.CriteriaTable(rows)
}
