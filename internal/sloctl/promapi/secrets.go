package promapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	hidden = "[hidden]"
	// A secret shorter than shortSecret, such as the tenant "1", is hidden only as a whole word, so that messages stay readable.
	shortSecret = 6
	// maxQuoted is how many characters of a server's text a message has.
	maxQuoted = 400
)

var (
	// credentialPart finds the token of "Bearer token", and the values of "a=1; b=2".
	credentialPart = regexp.MustCompile(`[ =]"?([^ ;,"]+)`)
	word           = regexp.MustCompile(`^\w+$`)
)

// secrets match each in the ways that a server may echo it, longest first.
type secrets []*regexp.Regexp

func secretsOf(a address, header http.Header) (found secrets) {
	var values []string
	if a.user != nil {
		password, _ := a.user.Password()
		values = append(values, a.user.Username(), password, base64.StdEncoding.EncodeToString([]byte(a.user.Username()+":"+password)))
	}
	for _, given := range a.parameters {
		values = append(values, given...)
	}
	for _, given := range header {
		for _, value := range given {
			values = append(values, partsOf(value)...)
		}
	}
	var spellings []string
	for _, value := range values {
		inJSON, _ := json.Marshal(value) // A string always can be.
		spellings = append(spellings, value, url.QueryEscape(value), url.PathEscape(value), unquoted(strconv.Quote(value)), unquoted(string(inJSON)))
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, spelling := range slices.Compact(spellings) {
		pattern := regexp.QuoteMeta(strings.ToValidUTF8(spelling, "\uFFFD"))
		if len(spelling) < shortSecret && word.MatchString(spelling) {
			pattern = `\b` + pattern + `\b`
		}
		if spelling != "" {
			found = append(found, regexp.MustCompile(pattern))
		}
	}
	return found
}

func partsOf(headerValue string) []string {
	parts := []string{headerValue}
	for _, match := range credentialPart.FindAllStringSubmatch(headerValue, -1) {
		parts = append(parts, match[1])
	}
	if encoded, isBasic := strings.CutPrefix(headerValue, "Basic "); isBasic {
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // What does not decode, the server cannot echo decoded.
		parts = append(parts, strings.SplitN(string(decoded), ":", 2)...)
	}
	return parts
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// Hide takes the client's secrets out of a message that may quote the server.
func (c *Client) Hide(text string) string {
	for _, secret := range c.secrets {
		text = secret.ReplaceAllLiteralString(text, hidden)
	}
	return text
}

// quote makes text from outside fit for a message. It hides before it cuts, lest half a secret be left.
func (c *Client) quote(text string) string {
	characters := []rune(strings.Join(strings.Fields(c.Hide(text)), " "))
	if len(characters) > maxQuoted {
		return string(characters[:maxQuoted]) + "..."
	}
	return string(characters)
}

// secretPlaces find a user, a query string and a header's value, in text that need not be valid.
var secretPlaces = []struct {
	pattern *regexp.Regexp
	shown   string
}{
	{regexp.MustCompile(`(?s)^.*?://(.+@)|^([^/:]*:.*@)`), hidden + "@"},
	{regexp.MustCompile(`(?s)(?:://|:\d).*?(\?.+)`), "?" + hidden},
	{regexp.MustCompile(`(?s)^[\w=-]+(: +.+)|(?i:authorization)(:.+)`), ": " + hidden},
}

// HideArguments takes the secrets of a command line out of a message, which may quote an argument that was put in the wrong place.
func HideArguments(message string, arguments []string) string {
	for _, argument := range arguments {
		for _, place := range secretPlaces {
			if match := place.pattern.FindStringSubmatch(argument); match != nil {
				secret := strings.Join(match[1:], "")
				message = strings.NewReplacer(secret, place.shown, unquoted(strconv.Quote(secret)), place.shown).Replace(message)
			}
		}
	}
	return message
}
