package view

import (
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Bounds hold a figure. Lower is nil where it is withheld.
type Bounds struct {
	Lower *float64 `json:"lower"`
	Upper float64  `json:"upper"`
}

// BoundsOf returns nil for a figure that was not found.
func BoundsOf(b tally.Bounds, found bool) *Bounds {
	switch {
	case !found:
		return nil
	case b.NoLower:
		return &Bounds{Upper: b.Upper}
	}
	return &Bounds{&b.Lower, b.Upper}
}

// Tally is the inverse of BoundsOf.
func (b *Bounds) Tally() tally.Bounds {
	if b.Lower == nil {
		return tally.Bounds{Upper: b.Upper, NoLower: true}
	}
	return tally.Bounds{Lower: *b.Lower, Upper: b.Upper}
}

// Percent writes bounds of a share.
func (b *Bounds) Percent() string { return b.write(numbers.Percent) }

// Against writes bounds of a share so that rounding takes neither across the target. Use it wherever a verdict or a target stands beside them.
func (b *Bounds) Against(target float64) string {
	if b == nil {
		return "no data"
	}
	return Attainment(b.Tally(), target)
}

// Rate writes bounds of a rate.
func (b *Bounds) Rate() string { return b.write(numbers.Rate) }

func (b *Bounds) write(format func(float64) string) string {
	if b == nil {
		return "no data"
	}
	return numbers.Between(b.Tally(), format)
}
