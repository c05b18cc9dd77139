package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/suggest"
)

// Identity says as whom a local user acts. No credential is asked for, since
// whoever runs the gateway can read its configuration. The zero value is the
// default role.
type Identity struct {
	// Role names a role that needs no attributes.
	Role string
	// Key names a key, whose role, attributes and limits then apply.
	Key string
}

// caller resolves who. A caller without a key is audited under the name channel.
func (snap *snapshot) caller(who Identity, channel string) (*auth.Caller, error) {
	if who.Key != "" {
		return snap.keyCaller(who)
	}
	var roles []string
	for _, role := range snap.config.Roles {
		roles = append(roles, role.Name)
	}
	name := cmp.Or(who.Role, snap.config.DefaultRole)
	if name == "" {
		return nil, fmt.Errorf("the configuration has no default_role; choose one with --role: %s", strings.Join(roles, ", "))
	}
	role := snap.config.Role(name)
	if role == nil {
		return nil, fmt.Errorf("there is no role %q; the roles are: %s", name, strings.Join(roles, ", "))
	}
	if len(snap.config.Attributes(role)) > 0 || strings.HasPrefix(role.PseudonymScope, ":") {
		return nil, fmt.Errorf("role %s uses a key's attributes; name one of its keys with --key", name)
	}
	return &auth.Caller{Name: channel, Role: role, Limits: role.Limits}, nil
}

func (snap *snapshot) keyCaller(who Identity) (*auth.Caller, error) {
	if who.Role != "" {
		return nil, errors.New("give a role or a key, not both")
	}
	caller, err := snap.keyring.AuthenticateName(who.Key, time.Now())
	if expired, ok := errors.AsType[*auth.ExpiredError](err); ok {
		return nil, fmt.Errorf("key %s expired on %s", expired.Name, expired.Expires.Format(time.DateOnly))
	}
	if !errors.Is(err, auth.ErrUnknownKey) {
		return caller, err
	}
	var names []string
	for _, key := range snap.config.Keys {
		if key.Name != who.Key {
			names = append(names, key.Name)
		}
	}
	// The text is not repeated: it may be the key itself.
	return nil, fmt.Errorf("no key has that name; give the `name` of its entry, not the key%s", suggest.Hint(who.Key, names))
}
