package promrules

import "fmt"

const (
	// highestThreshold is the miss share at which the fastest alert fires, at most.
	highestThreshold = 0.75
	// acuteThreshold is the miss share at which SLOAcuteBurn fires, at least.
	acuteThreshold = 0.25
	// oneMiss is never a trend. An increase is extrapolated, hence the half.
	oneMiss = 1.5
)

// asJoint labels the series of a whole policy as those of one more criterion.
func asJoint(expr string) string {
	return fmt.Sprintf(`label_replace(%s, "slo_criterion_key", "joint", "", "")`, expr)
}

// targets records what the Collectors say of their policies.
func targets() Group {
	rules := []Rule{
		record("slo:reported_criterion:info", `group by (slo_policy_name, slo_criterion_key) (slo_criterion_limit_seconds)`),
		// A policy that vanishes while others stay was removed. If all vanish, the Collectors were lost.
		record("slo:criterion:info", `slo:reported_criterion:info or (slo:criterion:info unless on () slo:reported_criterion:info)`),
		// In a rollout, each digest has a target, and the lower one holds.
		record("slo:reported_target:ratio", `min by (slo_policy_name, slo_criterion_key) (`+asJoint("slo_target_ratio")+` or slo_criterion_target_ratio)`),
		record("slo:allowed_miss:ratio", `1 - (slo:reported_target:ratio
			or (last_over_time(slo:reported_target:ratio[$memory]) unless on (slo_policy_name) slo:reported_criterion:info))`),
		record("slo:excused_misses:count", fmt.Sprintf(`(slo:allowed_miss:ratio > bool 0) * ($minRequests > bool 1) * %v`, oneMiss)),
		// One more unit of burn rate is one more allowed share. With a target of 0.9 even an outage
		// burns at only 10, so for a low target the step is squeezed until the fastest burn can be reached.
		record("slo:burn_step:ratio", lesser("slo:allowed_miss:ratio",
			fmt.Sprintf(`(clamp_min((1 + slo:allowed_miss:ratio) / 2, %v) - slo:allowed_miss:ratio) / (%v - 1)`, highestThreshold, fastBurn.factor))),
	}
	return Group{Name: "slo_targets", Rules: rules}
}

// threshold is the miss share of each target that burns at the factor.
func threshold(factor float64) string {
	return fmt.Sprintf("(slo:allowed_miss:ratio + (%v - 1) * slo:burn_step:ratio)", factor)
}
