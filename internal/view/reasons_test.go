package view

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

func TestEveryReasonHasWords(t *testing.T) {
	for reason := range judge.NumReasons {
		assert.NotEmpty(t, Reason(reason), reason)
	}
}
