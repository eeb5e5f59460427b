package tally

// Bounds hold a figure between what is certain and what is possible.
type Bounds struct {
	Lower, Upper float64
	// NoLower withholds Lower, when lack of evidence alone would make it read as an outage.
	NoLower bool
}

// Plus adds two figures. A withheld lower bound adds nothing.
func (b Bounds) Plus(other Bounds) Bounds {
	sum := Bounds{Upper: b.Upper + other.Upper, NoLower: b.NoLower && other.NoLower}
	for _, part := range []Bounds{b, other} {
		if !part.NoLower {
			sum.Lower += part.Lower
		}
	}
	return sum
}

// dividedBy divides both bounds.
func (b Bounds) dividedBy(divisor float64) Bounds {
	return Bounds{b.Lower / divisor, b.Upper / divisor, b.NoLower}
}

// shareOf divides by a whole, and reports false if that is 0. The result is capped at 1,
// since the whole sums the same weights in another order and may round lower.
func (b Bounds) shareOf(whole float64) (Bounds, bool) {
	if whole <= 0 {
		return Bounds{}, false
	}
	return Bounds{min(1, b.Lower/whole), min(1, b.Upper/whole), b.NoLower}, true
}

// BurnRate is how many times faster than the target allows an attainment spends the error budget.
func BurnRate(attainment, target float64) float64 { return (1 - attainment) / (1 - target) }

// share is shareOf for a figure that is known exactly.
func share(part, whole float64) (float64, bool) {
	b, found := Bounds{Lower: part}.shareOf(whole)
	return b.Lower, found
}
