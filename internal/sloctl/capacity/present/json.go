package present

import (
	"encoding/json"
	"io"
	"time"
)

type object struct {
	Policy       string            `json:"policy"`
	Digest       string            `json:"policy_digest"`
	Group        map[string]string `json:"group"`
	Target       float64           `json:"target"`
	Unmeasurable string            `json:"unmeasurable,omitempty"`
	Rate         *float64          `json:"capacity_rps"`
	Lower        *float64          `json:"capacity_lower_rps"`
	Upper        *float64          `json:"capacity_upper_rps"`
	InFlight     *float64          `json:"in_flight"`
	Replicas     *float64          `json:"replicas"`
	Likely       *float64          `json:"replicas_at_estimate"`
	Bunching     *float64          `json:"bunching"`
	Busiest      *peak             `json:"busiest"`
	Headroom     *float64          `json:"headroom"`
	Engines      int               `json:"engines"`
	Requests     int               `json:"requests"`
	Lost         *int              `json:"lost"`
	Curve        []point           `json:"curve"`
	Assumptions  []string          `json:"assumptions"`
	Warnings     []string          `json:"warnings"`
}

type peak struct {
	Rate    float64 `json:"rps"`
	Seconds float64 `json:"seconds"`
	// Start is null where the input has no dates.
	Start *time.Time `json:"start"`
}

type point struct {
	Load     float64 `json:"rps"`
	Requests float64 `json:"requests"`
	Lower    float64 `json:"attainment_lower"`
	Upper    float64 `json:"attainment_upper"`
}

// JSON writes an object a line.
func (p Report) JSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, r := range p.Results {
		o := object{
			Policy: r.Policy.Name, Digest: r.Policy.Digest(), Group: map[string]string{}, Target: r.Policy.Target, Unmeasurable: r.Unmeasurable,
			Rate: r.Rate, Lower: r.Lower, Upper: r.Upper, InFlight: r.InFlight(), Replicas: r.Replicas(p.Rate), Headroom: r.Headroom(),
			Engines: r.Engines, Requests: r.Requests, Lost: r.Lost, Curve: []point{}, Assumptions: r.Assumptions, Warnings: append([]string{}, r.Warnings...),
		}
		for _, pair := range r.Group {
			o.Group[pair[0]] = pair[1]
		}
		if r.Unmeasurable == "" {
			o.Likely, o.Bunching = r.LikelyReplicas(p.Rate), &r.Bunching
			o.Busiest = &peak{Rate: r.Busiest.Rate, Seconds: r.Busiest.Seconds}
			if r.Dated {
				o.Busiest.Start = new(time.Unix(0, r.Busiest.Start).UTC())
			}
		}
		for _, seen := range r.ByRate {
			o.Curve = append(o.Curve, point(seen))
		}
		if err := encoder.Encode(o); err != nil {
			return err
		}
	}
	return nil
}
