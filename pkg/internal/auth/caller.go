// Package auth owns who is calling: it turns a credential into a Caller.
package auth

import "warehouse-mcp/pkg/config"

// Caller is an authenticated identity. It is shared between calls and read-only.
type Caller struct {
	// Name is the key's name: the lasting identity that limits and the audit
	// log go by.
	Name       string
	Role       *config.Role
	Attributes map[string]config.Attribute
	Limits     config.Limits
}
