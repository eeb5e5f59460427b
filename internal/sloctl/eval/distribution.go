package eval

import (
	"maps"
	"math"
	"slices"
)

// Distribution holds latencies to within 0.2%, in memory that does not grow with their number.
type Distribution struct{ cells map[uint64]Cell }

// Cell is the latencies that are within 0.2% of one another.
type Cell struct{ MaxMS, Weight float64 }

func (d *Distribution) add(ms, weight float64) {
	if d.cells == nil {
		d.cells = map[uint64]Cell{}
	}
	// The exponent and nine bits of the fraction. Under a microsecond, all is one.
	key := math.Float64bits(max(ms, 0.001)) >> 43
	d.cells[key] = Cell{max(d.cells[key].MaxMS, ms), d.cells[key].Weight + weight}
}

// Cells returns the cells in rising order.
func (d *Distribution) Cells() (cells []Cell) {
	for _, key := range slices.Sorted(maps.Keys(d.cells)) {
		cells = append(cells, d.cells[key])
	}
	return cells
}

// limitFor returns the least latency seen that would let the weight pass, if any would.
func (d *Distribution) limitFor(weight float64) (ms float64, found bool) {
	for _, cell := range d.Cells() {
		if weight -= cell.Weight; weight <= 1e-9 {
			return cell.MaxMS, true
		}
	}
	return 0, false
}
