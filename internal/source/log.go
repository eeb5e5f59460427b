package source

import (
	"cmp"
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// ErrNoRequest is text that is not about a request. Any other error is a request's record that is broken.
var ErrNoRequest = errors.New("not a request's record")

// Stage is how far along its stream a record is.
type Stage uint8

// The stages.
const (
	// Midstream says that more is to come.
	Midstream Stage = iota
	// Latest may or may not be followed by more.
	Latest
	Final
)

// Log is what a log record says of a request.
type Log struct {
	Request
	Model string
	// Stream is shared by the records that repeat one request; "" for a record that stands alone.
	Stream string
	Stage  Stage
}

// ReadLogText reads one line.
func (c *Catalog) ReadLogText(text string, log *Log) error {
	for _, s := range c.sources {
		if s.readLog != nil && strings.Contains(text, s.logMarker) {
			if err := s.readLog(text, log); !errors.Is(err, ErrNoRequest) {
				return err
			}
		}
	}
	return ErrNoRequest
}

// ReadLog reports whether a record describes a request: in its body, or where a parser has put that.
func (c *Catalog) ReadLog(record plog.LogRecord, log *Log) bool {
	*log = Log{}
	body := record.Body()
	switch {
	case body.Type() == pcommon.ValueTypeMap && c.readLogMap(body.Map(), log):
	case body.Type() == pcommon.ValueTypeBytes && c.ReadLogText(string(body.Bytes().AsRaw()), log) == nil:
	case c.ReadLogText(body.Str(), log) == nil, c.readLogMap(record.Attributes(), log):
	default:
		return false
	}
	c.applyOptions(&log.Request)
	log.JoinID, _ = c.shareID(log.ID, true)
	log.TraceID, log.SpanID, log.ParentID, log.Weight = record.TraceID(), record.SpanID(), record.SpanID(), 1
	log.End = cmp.Or(log.End, UnixNanos(record.Timestamp()), UnixNanos(record.ObservedTimestamp()))
	return true
}

func (c *Catalog) readLogMap(fields pcommon.Map, log *Log) bool {
	for _, s := range c.sources {
		for _, key := range s.logKeys {
			if _, found := fields.Get(key); !found {
				continue
			}
			whole := pcommon.NewValueMap()
			fields.CopyTo(whole.Map())
			if s.readLog(whole.AsString(), log) == nil {
				return true
			}
		}
	}
	for _, value := range fields.All() {
		if c.ReadLogText(value.Str(), log) == nil {
			return true
		}
	}
	return false
}
