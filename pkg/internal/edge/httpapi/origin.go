package httpapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"warehouse-mcp/pkg/config"
)

// origins holds the web origins whose pages may call the gateway.
type origins map[string]bool

func newOrigins(server config.Server) (origins, error) {
	allowed := origins{}
	for _, address := range append([]string{server.PublicURL}, server.AllowedOrigins...) {
		if address == "" {
			continue
		}
		parsed, err := url.Parse(strings.ToLower(address))
		if err != nil {
			return nil, fmt.Errorf("server: %w", err)
		}
		// Browsers leave out a scheme's default port.
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
		allowed[parsed.Scheme+"://"+strings.TrimSuffix(parsed.Host, defaultPort)] = true
	}
	return allowed, nil
}

// check refuses a foreign Origin, and gives an allowed one what CORS requires.
func (o origins) check(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Values("Origin")
		if len(sent) == 0 {
			next.ServeHTTP(w, r)
			return
		}
		if len(sent) > 1 || !o.allows(strings.ToLower(sent[0]), r.Host) {
			refuse(w, http.StatusForbidden, "this Origin is not in server.allowed_origins")
			return
		}
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", sent[0])
		header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After, "+requestIDHeader)
		header.Add("Vary", "Origin")
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	})
}

// allows trusts an Origin that equals the Host only on loopback: under DNS
// rebinding a foreign page's two headers agree as well.
func (o origins) allows(origin, host string) bool {
	return o[origin] || (origin == "http://"+host && isLoopback(host))
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return name == "localhost" || (err == nil && address.IsLoopback())
}
