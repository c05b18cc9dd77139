package httpapi

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// resource is the gateway's protected-resource metadata, by RFC 9728.
type resource struct {
	Resource             string   `json:"resource"`
	Name                 string   `json:"resource_name,omitempty"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported,omitempty"`
	BearerMethods        []string `json:"bearer_methods_supported"`

	url string
}

func newResource(cfg *config.Config) resource {
	// Operators write the address with and without the route.
	base := cfg.Server.PublicURL
	if root, found := strings.CutSuffix(base, "/mcp"); found && !strings.HasSuffix(root, "/") {
		base = root
	}
	return resource{
		Resource: base + "/mcp", Name: cfg.Name, AuthorizationServers: []string{cmp.Or(cfg.OIDC.AuthorizationServer, cfg.OIDC.Issuer)},
		Scopes: cfg.OIDC.Scopes, BearerMethods: []string{"header"}, url: base + metadataPath + "/mcp",
	}
}

func (m resource) ServeHTTP(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, m) }

// challenge tells a client where to sign in.
func (m resource) challenge() string {
	challenge := plainChallenge + ", resource_metadata=" + strconv.Quote(m.url)
	if len(m.Scopes) > 0 {
		challenge += ", scope=" + strconv.Quote(strings.Join(m.Scopes, " "))
	}
	return challenge
}
