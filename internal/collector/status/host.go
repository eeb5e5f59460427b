package status

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"go.opentelemetry.io/collector/config/confighttp"
)

// guardedByLoopbackAlone tells that nothing but its address keeps strangers from a server.
func guardedByLoopbackAlone(settings *confighttp.ServerConfig, listening net.Addr) bool {
	address, isTCP := listening.(*net.TCPAddr)
	asksForCertificate := settings.TLS.HasValue() && settings.TLS.Get().ClientCAFile != ""
	return isTCP && address.IP.IsLoopback() && !settings.Auth.HasValue() && !asksForCertificate
}

// refuseForeignHosts stops DNS rebinding, in which a web site points its own name at loopback and reads the page through a visitor's browser.
// Any port will do, since a tunnel has one of its own.
func refuseForeignHosts(endpoint string, next http.Handler) http.Handler {
	ownName := hostName(endpoint)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := hostName(r.Host); name == ownName || isLocal(name) {
			next.ServeHTTP(w, r)
			return
		}
		http.Error(w, fmt.Sprintf("The status page is on loopback with no authentication, so it answers only to localhost and loopback addresses, not to the host %q. "+
			`To put a proxy in front, have it send "Host: localhost" (in nginx, "proxy_set_header Host localhost;"), or set status.auth.`, r.Host), http.StatusForbidden)
	})
}

func hostName(hostAndPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), "."))
}

// isLocal includes a request with no Host, which no browser sends.
func isLocal(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback()
	}
	return name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost")
}
