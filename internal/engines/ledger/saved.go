package ledger

import (
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// tokenLead is the TTFT count less the e2e count, from which stored.Engine.TTFTMark is measured.
func tokenLead(saved *stored.Engine) (lead float64) {
	for _, s := range saved.Series {
		switch s.Role {
		case source.TTFT.String():
			lead += s.Total
		case source.E2E.String():
			lead -= s.Total
		}
	}
	return lead
}

// Save adds the ledger to an engine's stored form.
func (e *Engine) Save(kind *source.Source, saved *stored.Engine) {
	e.endings.Save(kind, saved)
	saved.TTFTOpen = e.firstTokens.open
	saved.TTFTShown, saved.TTFTNoted = e.firstTokens.unconfirmed, e.firstTokens.announced
	saved.WithToken = e.reasons.withToken
}

// Restore is the inverse of Save.
func (e *Engine) Restore(from *stored.Engine) {
	e.endings.Restore(from)
	e.firstTokens.open = from.TTFTOpen
	if from.TTFTMark != nil {
		e.firstTokens.open = tokenLead(from) - *from.TTFTMark
	}
	e.firstTokens.unconfirmed, e.firstTokens.announced = from.TTFTShown, from.TTFTNoted
	e.reasons.withToken = from.WithToken
}

// Save adds how far each count of endings is behind the highest.
func (e *Endings) Save(kind *source.Source, saved *stored.Engine) {
	saved.Behind = map[string]float64{}
	for _, s := range saved.Series {
		for _, role := range endingRoles {
			if behind := e.total() - e.sums[role]; s.Role == role.String() && behind > 0 && !kind.SuccessExcludesAborts {
				saved.Behind[s.Role] = behind
			}
		}
	}
}

// Restore is the inverse of Save.
func (e *Endings) Restore(from *stored.Engine) {
	for _, role := range endingRoles {
		e.sums[role] = -from.Behind[role.String()]
	}
	for _, s := range from.Series {
		e.hasSuccess = e.hasSuccess || s.Role == source.Success.String()
	}
}

// Save returns nil unless the server has HTTP counters. at is the time of its last scrape.
func (v *Server) Save(engines int, at int64) *stored.HTTPRule {
	if !v.Active {
		return nil
	}
	return &stored.HTTPRule{
		At: at, Engines: engines, Gap: v.responses.open, Skew: v.lastSkew, WithToken: v.reasons.withToken,
		Shown: v.responses.unconfirmed, Noted: v.responses.announced, Early: v.early, AnswersEarly: v.answersEarly, MostlyEarly: v.earlyLead > 0,
		HeldAtStart: v.heldAtStart,
	}
}

// Restore is the inverse of Save.
func (v *Server) Restore(from *stored.HTTPRule) {
	*v = Server{
		Active: true, responses: balance{open: from.Gap, unconfirmed: from.Shown, announced: from.Noted}, reasons: reasons{withToken: from.WithToken},
		early: from.Early, answersEarly: from.AnswersEarly, lastSkew: from.Skew, heldAtStart: from.HeldAtStart,
	}
	if from.MostlyEarly {
		v.earlyLead = 1
	}
}
