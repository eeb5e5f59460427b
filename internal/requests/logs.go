package requests

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

func (in *Intake) logs(logs plog.Logs, now time.Time) Results {
	b := in.begin(now)
	for _, resource := range logs.ResourceLogs().All() {
		b.setResource(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				b.logRecord(record)
			}
		}
	}
	return b.end()
}

func (b *batch) logRecord(record plog.LogRecord) {
	var log source.Log
	if !b.sources.ReadLog(record, &log) {
		b.results.Ignored++
		return
	}
	b.labels.SetItem(record.Attributes())
	if log.Model != "" {
		b.labels.Offer(source.ResponseModel, pcommon.NewValueStr(log.Model))
	}
	if b.WantIDs {
		*b.next() = log.Request // The batch's copy, so that log stays on the stack.
		b.identify(b.next(), record.Attributes())
		log.Request = *b.next()
	}
	r := b.route(&log.Observation)
	r.policies &^= b.conditional
	it := item{attributes: record.Attributes(), mayHaveStamps: true, countedElsewhere: log.Stream != ""}
	if it.countedElsewhere && b.Sink != nil {
		counted := hold(&log.Request, route{r.policies &^ b.clientSide, r.group}, b.now)
		b.countStreams(b.streams.add(dedupe.None.With(log.Stream), log.Stage, counted), b.now)
	} else if span := dedupe.OfSpan(log.TraceID, log.SpanID); span != dedupe.None {
		it.fingerprint = span.With(log.ID) // One span may see several requests end.
	}
	*b.next() = log.Request
	b.takeItem(r, it)
}
