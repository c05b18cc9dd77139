package oauth

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
)

// scopeClaims may each hold a list, or a text with spaces between the scopes.
var scopeClaims = []string{"scope", "scp", "scopes"}

// signInScopes ask for an ID token, its claims or a refresh token. They grant nothing
// here, and many issuers leave them out of access tokens.
var signInScopes = []string{"openid", "profile", "email", "address", "phone", "offline_access", ".default"}

// missingScopes returns the advertised scopes that a token must have, and lacks.
func missingScopes(c claims, settings *config.OIDC) (missing []string) {
	// Entra cannot grant scopes to an application. An administrator grants it app roles instead.
	if c.isEntraAppOnly() && len(c.values("roles")) > 0 {
		return nil
	}
	for _, scope := range settings.Scopes {
		if isRequired(scope, settings) && !c.hasScope(scope) {
			missing = append(missing, scope)
		}
	}
	return missing
}

func isRequired(scope string, settings *config.OIDC) bool {
	if slices.Contains(signInScopes, scope) || strings.HasSuffix(scope, "/.default") {
		return false
	}
	// Scopes that pick a role are alternatives, of which a token needs one to get a role at all.
	isScope := func(value string) bool { return value == scope || isShortName(value, scope) }
	picksRole := func(entry config.OIDCRole) bool { return slices.ContainsFunc(entry.Values, isScope) }
	return !slices.Contains(scopeClaims, settings.RoleClaim) || !slices.ContainsFunc(settings.Roles, picksRole)
}

func (c claims) hasScope(scope string) bool {
	if slices.ContainsFunc(scopeClaims, func(name string) bool { return slices.Contains(c.values(name), scope) }) {
		return true
	}
	return slices.ContainsFunc(strings.Fields(c.text("scp")), func(held string) bool { return isShortName(held, scope) })
}

// isShortName allows for Entra, whose clients ask for api://ID/read and get a scp of "read".
// The token's audience says which API is meant.
func isShortName(name, scope string) bool {
	return strings.HasSuffix(strings.ToLower(scope), "/"+strings.ToLower(name))
}
