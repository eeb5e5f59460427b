package capture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var (
	jsonTraces   ptrace.JSONUnmarshaler
	jsonMetrics  pmetric.JSONUnmarshaler
	jsonLogs     plog.JSONUnmarshaler
	protoTraces  ptrace.ProtoUnmarshaler
	protoMetrics pmetric.ProtoUnmarshaler
	protoLogs    plog.ProtoUnmarshaler
)

// firstField is the tag that every OTLP protobuf message starts with.
const firstField = 0x0a

func readOTLP[T any](data []byte, unmarshal func([]byte) (T, error), to func(T)) error {
	content, err := unmarshal(data)
	if err != nil {
		return otlpError(err)
	}
	deliver(to, content)
	return nil
}

func otlpError(err error) error {
	if isPastLimit(err) {
		return err
	}
	return fmt.Errorf("not valid OTLP: %w", err)
}

// isFramed recognises the file exporter's binary form: each message follows its length.
// A first message of under 16 MiB starts with a zero byte; so does UTF-16, but there the fifth is zero too.
func isFramed(head []byte) bool {
	return len(head) > 4 && head[0] < '\t' && (head[4] == firstField || bytes.HasPrefix(head[4:], zstdMagic))
}

// isProtobuf recognises one bare message, whose first byte is also a new line.
func isProtobuf(head []byte) bool {
	return len(head) > 0 && head[0] == firstField && !isText(head[:min(len(head), 512)])
}

func isText(data []byte) bool {
	return !slices.ContainsFunc(data, func(c byte) bool { return c < ' ' && !bytes.ContainsRune([]byte("\a\b\t\n\v\f\r\x1b"), rune(c)) })
}

func (f *file) readFrames(r *bufio.Reader) error {
	for index := 1; ; index++ {
		err := f.readFrame(r)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errCutOff):
			f.leaveOut("%s: the last message is cut off, and was left out", f.name)
			return nil
		case err != nil:
			return fmt.Errorf("message %d: %w", index, err)
		}
	}
}

func (f *file) readFrame(r io.Reader) error {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	} else if err != nil {
		return err
	}
	if length > MaxDocumentBytes {
		return errTooLarge
	}
	message, err := io.ReadAll(io.LimitReader(r, int64(length)))
	switch {
	case err != nil:
		return err
	case len(message) < int(length):
		return errCutOff
	case !bytes.HasPrefix(message, zstdMagic):
		return f.readMessage(message)
	}
	unzipped, err := newZstd(bytes.NewReader(message))
	if err != nil {
		return err
	}
	defer unzipped.Close()
	if message, err = readBounded(unzipped); err != nil {
		return err
	}
	if bytes.HasPrefix(message, []byte("{")) {
		return f.readJSON(bufio.NewReader(bytes.NewReader(message)))
	}
	return f.readMessage(message)
}

func (f *file) readProtobuf(r io.Reader) error {
	message, err := readBounded(r)
	if err != nil {
		return err
	}
	return f.readMessage(message)
}

// readMessage tries each signal in turn: protobuf does not say which it holds,
// but the fields of a span, a log record and a metric do not fit one another.
func (f *file) readMessage(message []byte) error {
	err := readProto(message, tracesShape, protoTraces.UnmarshalTraces, f.deliverTraces)
	if !mayBeOtherSignal(err) {
		return err
	}
	if err := readProto(message, logsShape, withTextLimit(protoLogs.UnmarshalLogs), f.Logs); !mayBeOtherSignal(err) {
		return err
	}
	if err := readProto(message, metricsShape, protoMetrics.UnmarshalMetrics, f.Metrics); !mayBeOtherSignal(err) {
		return err
	}
	return err
}

func mayBeOtherSignal(err error) bool { return err != nil && !isPastLimit(err) }

func readProto[T any](message []byte, as shape, unmarshal func([]byte) (T, error), to func(T)) error {
	if err := new(protoCounter).count(message, as, 1); err != nil {
		return otlpError(err)
	}
	return readOTLP(message, unmarshal, to)
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxDocumentBytes+1))
	if len(data) > MaxDocumentBytes {
		return nil, errTooLarge
	}
	return data, err
}
