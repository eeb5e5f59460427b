// Command keeprule updates, in each file that it is given, the relabelling rule that keeps only the series that are read.
package main

import (
	"errors"
	"log"
	"os"
	"regexp"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const ruleStart = "{action: keep, source_labels: [__name__], regex: '"

var rule = regexp.MustCompile(regexp.QuoteMeta(ruleStart) + "[^']*")

func updated(text []byte) ([]byte, error) {
	if !rule.Match(text) {
		return nil, errors.New("no rule starts with " + ruleStart)
	}
	return rule.ReplaceAllLiteral(text, []byte(ruleStart+source.NewCatalog(source.Options{}).ScrapePattern())), nil
}

func update(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, err = updated(text); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func main() {
	for _, path := range os.Args[1:] {
		if err := update(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}
