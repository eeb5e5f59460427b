package promapi

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

var (
	scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	// pastedPage is the end of a path that names a page or an endpoint of the server, and not its root.
	pastedPage = regexp.MustCompile(`(/api/v1(/query|/query_range)?|/graph|/query|/targets|/vmui)?/*$`)
	// pastedParameter belongs to the query that such a page showed. Others, such as a token, are sent on.
	pastedParameter = regexp.MustCompile(`^(g\d+\..*|query|start|end|step|time)$`)
)

// address keeps apart what may be shown and what may not.
type address struct {
	base       *url.URL
	user       *url.Userinfo
	parameters url.Values
}

// IsURL tells a URL from a file's path.
func IsURL(argument string) bool { return scheme.MatchString(argument) }

// parseAddress never quotes the text, nor the parser's error, which does.
func parseAddress(text string) (address, error) {
	parsed, err := url.Parse(text)
	// A password with a slash in it can parse as a port and a path.
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.EscapedFragment(), "@") {
		return address{}, errors.New("the URL is not valid: write it as http://prometheus:9090, with any of / ? # @ % in a password percent-encoded")
	}
	if parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return address{}, errors.New("a URL must start with http:// or https:// and a host, as in http://prometheus:9090")
	}
	parameters := parsed.Query()
	for name := range parameters {
		if pastedParameter.MatchString(name) {
			parameters.Del(name)
		}
	}
	base := &url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: pastedPage.ReplaceAllString(parsed.Path, "")}
	return address{base: base, user: parsed.User, parameters: parameters}, nil
}
