// Package replay sends recorded telemetry to a Collector as if it were new.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

const exportTimeout = 30 * time.Second

// Recording is telemetry to send. Its zero value is empty, and it can be played once.
type Recording struct {
	// Spans and Scrapes count what was added.
	Spans, Scrapes int

	batches  []batch
	traceIDs traceIDs
	// The ends of the earliest and the latest span.
	firstSpan, lastSpan pcommon.Timestamp
}

// batch is one export, which was complete at end.
type batch struct {
	end  pcommon.Timestamp
	send func(ctx context.Context, to *grpc.ClientConn, retime retimer) error
}

// retimer maps a recorded time to the one that is sent.
type retimer func(pcommon.Timestamp) pcommon.Timestamp

// Play sends the recording over OTLP gRPC without TLS. With a speed of 0 it
// sends everything at once, shifted to end now; otherwise it starts now, at
// that many times the recorded pace.
func (r *Recording) Play(ctx context.Context, endpoint string, speed float64) error {
	if len(r.batches) == 0 {
		return errors.New("there is nothing to send")
	}
	conn, err := grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	slices.SortStableFunc(r.batches, func(a, b batch) int { return cmp.Compare(a.end, b.end) })
	retime := r.retimer(time.Now(), speed)
	for _, b := range r.batches {
		select {
		case <-time.After(time.Until(retime(b.end).AsTime())):
		case <-ctx.Done():
			return ctx.Err()
		}
		sendCtx, cancel := context.WithTimeout(ctx, exportTimeout)
		err := b.send(sendCtx, conn, retime)
		cancel()
		if err != nil {
			return fmt.Errorf("sending to %s: %w", endpoint, err)
		}
	}
	return nil
}

// retimer takes sorted batches. It leaves an unset time unset.
func (r *Recording) retimer(now time.Time, speed float64) retimer {
	anchor := r.batches[len(r.batches)-1].end
	if first := slices.IndexFunc(r.batches, func(b batch) bool { return b.end != 0 }); speed > 0 && first >= 0 {
		anchor = r.batches[first].end
	}
	return func(t pcommon.Timestamp) pcommon.Timestamp {
		if t == 0 {
			return 0
		}
		offset := t.AsTime().Sub(anchor.AsTime())
		if speed > 0 {
			offset = time.Duration(float64(offset) / speed)
		}
		return pcommon.NewTimestampFromTime(now.Add(offset))
	}
}
