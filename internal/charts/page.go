package charts

import (
	_ "embed"
	"html/template"
)

var (
	//go:embed parts.html
	parts string
	//go:embed style.css
	style string
)

// NewPage parses a page that is built into the program. It may use these templates, each given what follows its name:
// "head", the title; "heading", a view.Heading; "figures", a list with Name, Value and Note; "table", a *view.Table;
// "causes", a list of view.Cause; "chart", a *Chart; and "warnings", a list of strings.
func NewPage(text string) *template.Template {
	frame := template.New("page").Funcs(template.FuncMap{"style": func() template.CSS { return template.CSS(style) }})
	return template.Must(template.Must(frame.Parse(parts)).Parse(text))
}

// Style is the style sheet in "head", for a page that has its own head.
func Style() string { return style }
