package oauth

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// maxSubjectBytes is OpenID Connect's own limit.
const maxSubjectBytes = 255

// caller maps the claims of a valid access token to a role and its attributes.
func (v *Verifier) caller(c claims) (*auth.Caller, error) {
	settings := v.Config.OIDC
	subject := c.text("sub")
	if !isSubject(subject) {
		return nil, fmt.Errorf("%w: its sub must be a line of 1 to %d bytes", ErrInvalid, maxSubjectBytes)
	}
	// An application's token has no user name, and is audited by its sub.
	person, _ := textOf(c.find(settings.SubjectClaim))
	if !isSubject(person) {
		person = subject
	}
	if missing := missingScopes(c, settings); len(missing) > 0 {
		reason := "the token lacks the scope " + strings.Join(missing, " and ") + "; sign in again and ask for it"
		return nil, &ForbiddenError{Subject: person, Reason: reason, MissingScope: true}
	}
	forbid := func(claim, reason string) error {
		if c.isWithheld(claim) {
			reason = "the issuer left the " + claim + " claim out of the token, as Entra ID does for a user in more than 200 groups; " +
				"the operator can use app roles, or have it send only the groups that are assigned to the application"
			return &ForbiddenError{Subject: person, Reason: reason}
		}
		return &ForbiddenError{Subject: person, Reason: reason + "; ask the gateway's operator"}
	}
	entry, ok := pickRole(c, settings)
	if !ok && c.find(settings.RoleClaim) == nil {
		return nil, forbid(settings.RoleClaim, "the token has no "+settings.RoleClaim+" claim, and so no role here")
	} else if !ok {
		return nil, forbid(settings.RoleClaim, "the token's "+settings.RoleClaim+" claim gives it no role here")
	}
	attributes := map[string]config.Attribute{}
	for _, wanted := range entry.Attributes {
		attribute, ok := c.attribute(wanted)
		if !ok {
			form := map[bool]string{false: "one value", true: "a list of values"}[wanted.List]
			return nil, forbid(wanted.Claim, "the token's role needs "+form+" in the claim "+wanted.Claim)
		}
		attributes[wanted.Name] = attribute
	}
	for _, wanted := range entry.Audited {
		_, wanted.List = c.find(wanted.Claim).([]any)
		if attribute, ok := c.attribute(wanted); ok {
			attributes[wanted.Name] = attribute
		}
	}
	role := v.Config.Role(entry.Role)
	if v.Config.SharesPseudonyms(role, attributes) {
		reason := "the token's value for " + role.PseudonymScope + " would give it the pseudonyms of other callers; ask the gateway's operator"
		return nil, &ForbiddenError{Subject: person, Reason: reason}
	}
	return &auth.Caller{
		Name: config.SubjectPrefix + subject, Issuer: settings.Issuer, Subject: person,
		Role: role, Attributes: attributes, Limits: role.Limits,
	}, nil
}

func isSubject(text string) bool {
	return text != "" && len(text) <= maxSubjectBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

// pickRole returns the first entry all of whose values the role claim holds.
func pickRole(c claims, settings *config.OIDC) (config.OIDCRole, bool) {
	held := c.values(settings.RoleClaim)
	// Keycloak writes a group as its path, such as /data-team. Elsewhere anyone might give a group that name.
	fromKeycloak := c.text("typ") == "Bearer"
	hasOwnEntry := func(path string) bool {
		return slices.ContainsFunc(settings.Roles, func(entry config.OIDCRole) bool { return slices.Equal(entry.Values, []string{path}) })
	}
	for _, entry := range settings.Roles {
		lacks := func(value string) bool {
			path := "/" + value
			holdsPath := fromKeycloak && slices.Contains(held, path) && (len(entry.Values) > 1 || !hasOwnEntry(path))
			return !holdsPath && !slices.Contains(held, value)
		}
		if len(entry.Values) > 0 && !slices.ContainsFunc(entry.Values, lacks) {
			return entry, true
		}
	}
	return config.OIDCRole{}, false
}
