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

// Over divides both bounds.
func (b Bounds) Over(divisor float64) Bounds {
	return Bounds{b.Lower / divisor, b.Upper / divisor, b.NoLower}
}

// shareOf divides by a whole that sums the same weights in another order,
// so the result is capped. There is no share of nothing.
func (b Bounds) shareOf(whole float64) (Bounds, bool) {
	if whole <= 0 {
		return Bounds{}, false
	}
	return Bounds{min(1, b.Lower/whole), min(1, b.Upper/whole), b.NoLower}, true
}

// BurnRate is how many times faster than the target allows an attainment spends the error budget.
func BurnRate(attainment, target float64) float64 { return (1 - attainment) / (1 - target) }
