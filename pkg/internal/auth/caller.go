// Package auth owns who is calling: it turns a credential into a Caller.
package auth

import (
	"cmp"

	"warehouse-mcp/pkg/config"
)

// Caller is an authenticated identity. It is shared between calls and read-only.
type Caller struct {
	// Name is the stable identity on which limits and pseudonym scopes are keyed: a
	// key's name, or config.SubjectPrefix and a token's subject.
	Name string
	// KeyID is set for a caller that showed a key.
	KeyID string
	// Issuer and Subject are set for the bearer of a token. Subject is only for people to read.
	Issuer, Subject string
	Role            *config.Role
	Attributes      map[string]config.Attribute
	Limits          config.Limits
	// Recheck is set for a caller that outlives a request. It says why the caller may make no call now.
	Recheck func() error
}

// KeyOrSubject names the caller in the audit log, beside its Issuer.
func (c *Caller) KeyOrSubject() string { return cmp.Or(c.Subject, c.Name) }
