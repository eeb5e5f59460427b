package explain

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// These bound the attributes that can be suspects.
const (
	maxAttributes = 64
	maxNames      = 4096
	maxValues     = 32
	maxTextBytes  = 128
)

// instanceID is the one identifier that can be a suspect, because it names a replica. It is often a UUID.
const instanceID = "service.instance.id"

// A name with one of these words holds what users wrote, an identifier, or a result of the request.
var (
	contentWords = strings.Fields("prompt completion content message input output text body query question answer argument args command " +
		"instruction document header url baggage")
	identityWords = strings.Fields("id uid uuid guid pid user username enduser session conversation email ip key secret password authorization cookie")
	resultWords   = strings.Fields("slo verdict outcome result error exception status success ok failed failure finish finished reason cancelled canceled aborted " +
		"timeout slow miss missed level latency duration elapsed time timestamp ms second ttft tpot itl e2e usage token cost")
	barredWords = slices.Concat(contentWords, identityWords, resultWords)

	wordOfName = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z0-9]+`)
	// identifier matches UUIDs and long runs of hexadecimal digits.
	identifier = regexp.MustCompile(`[0-9a-fA-F]{16}|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-`)
)

func mayBeSuspect(name string) bool {
	if name == instanceID {
		return true
	}
	words := wordOfName.FindAllString(name, -1)
	if slices.Contains(words, "response") && !slices.Contains(words, "model") {
		return false
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		word = strings.ToLower(word)
		return slices.Contains(barredWords, word) || slices.Contains(barredWords, strings.TrimSuffix(word, "s"))
	})
}

// column is one attribute of all requests.
type column struct {
	values []string
	// codes are by row: 0 for no value, or else 1 more than its position in values.
	codes     []uint8
	allowsIDs bool
}

func (c *column) code(row uint32) uint8 {
	if int(row) >= len(c.codes) {
		return 0
	}
	return c.codes[row]
}

// set tells whether the attribute can still be a suspect. A span's value with a space in it may be someone's words.
func (c *column) set(row uint32, value pcommon.Value, ofSpan bool) bool {
	if !slices.Contains([]pcommon.ValueType{pcommon.ValueTypeStr, pcommon.ValueTypeInt, pcommon.ValueTypeDouble, pcommon.ValueTypeBool}, value.Type()) {
		return false
	}
	text := value.AsString()
	i := slices.Index(c.values, text)
	if i < 0 {
		isProse := ofSpan && strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII })
		if len(c.values) == maxValues || len(text) > maxTextBytes || isProse || (!c.allowsIDs && identifier.MatchString(text)) {
			return false
		}
		i, c.values = len(c.values), append(c.values, strings.Clone(text))
	}
	c.codes = append(c.codes, make([]uint8, int(row)+1-len(c.codes))...)
	c.codes[row] = uint8(i + 1)
	return true
}

// attributes are those with few values, at a byte for each request.
type attributes struct {
	// columns has nil for a name that was ruled out.
	columns map[string]*column
	kept    int
}

// add takes rows in rising order.
func (a *attributes) add(row uint32, from pcommon.Map, ofSpan bool) {
	for name, value := range from.All() {
		c, seen := a.columns[name]
		if !seen && len(a.columns) < maxNames && a.kept < maxAttributes && len(name) <= maxTextBytes {
			if mayBeSuspect(name) {
				c = &column{allowsIDs: name == instanceID}
				a.kept++
			}
			a.columns[strings.Clone(name)] = c
		}
		if c != nil && !c.set(row, value, ofSpan) {
			a.columns[strings.Clone(name)] = nil
			a.kept--
		}
	}
}
