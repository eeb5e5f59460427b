package charts

import (
	_ "embed"
	"html/template"
)

//go:embed parts.html
var parts string

// NewPage parses a page that is built into the program. It may use the templates "head" (given the title), "style" and "chart".
func NewPage(text string) *template.Template {
	return template.Must(template.Must(template.New("page").Parse(parts)).Parse(text))
}

// Style is the text of the template "style", for a page that must know its hash.
func Style() string {
	return NewPage("").Lookup("style").Tree.Root.String()
}
