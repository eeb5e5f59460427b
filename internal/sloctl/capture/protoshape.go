package capture

import "google.golang.org/protobuf/encoding/protowire"

// shape has those fields of an OTLP message that are lists or lead to one, by their numbers in opentelemetry-proto.
type shape map[protowire.Number]field

type field struct {
	// of is nil for a field with no list inside it.
	of shape
	// packed is a list of varints, each of which may be one byte.
	repeated, packed bool
}

func listOf(of shape) field { return field{of: of, repeated: true} }

var tracesShape, logsShape, metricsShape = otlpShapes()

func otlpShapes() (traces, logs, metrics shape) {
	value := shape{}
	attributes := listOf(shape{2: {of: value}})
	value[5], value[6] = field{of: shape{1: listOf(value)}}, field{of: shape{1: attributes}}

	entities := listOf(shape{3: listOf(nil), 4: listOf(nil)})
	export := func(record shape) shape {
		scopes := listOf(shape{1: {of: shape{3: attributes}}, 2: listOf(record)})
		return shape{1: listOf(shape{1: {of: shape{1: attributes, 3: entities}}, 2: scopes, 1000: scopes})}
	}
	events, links := listOf(shape{3: attributes}), listOf(shape{4: attributes})

	points := func(point shape) field { return field{of: shape{1: listOf(point)}} }
	exemplars, buckets := listOf(shape{7: attributes}), field{of: shape{2: {repeated: true, packed: true}}}
	numbers := points(shape{5: exemplars, 7: attributes})
	histograms := points(shape{8: exemplars, 9: attributes})
	exponentials := points(shape{1: attributes, 8: buckets, 9: buckets, 11: exemplars})
	summaries := points(shape{6: listOf(nil), 7: attributes})

	return export(shape{9: attributes, 11: events, 13: links}),
		export(shape{5: {of: value}, 6: attributes}),
		export(shape{5: numbers, 7: numbers, 9: histograms, 10: exponentials, 11: summaries, 12: attributes})
}

// protoCounter holds a message to the limits without decoding it.
type protoCounter struct{ items int }

func (c *protoCounter) count(message []byte, as shape, depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		var content []byte
		if kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			content, _ = protowire.ConsumeBytes(message[tagLength:])
		}
		message = message[length:]
		known := as[number]
		if known.repeated {
			c.items++
		}
		if known.packed {
			c.items += len(content)
		}
		if c.items > maxItems {
			return errTooManyItems
		}
		if known.of == nil {
			continue
		}
		if err := c.count(content, known.of, depth+1); err != nil {
			return err
		}
	}
	return nil
}
