package gateway

import (
	"strings"
	"testing"
)

func TestIdentity(t *testing.T) {
	s := openShop(t)
	for name, c := range map[string]struct {
		who         Identity
		want, audit string
	}{
		"the default role":     {Identity{}, "[[1],[2]]", `"key":"local","client_ip":"","role":"staff"`},
		"a role":               {Identity{Role: "viewer"}, "not_allowed: ", `"key":"local","client_ip":"","role":"viewer"`},
		"a key":                {Identity{Key: "globex"}, "[[1]]", `"key":"globex","client_ip":"","role":"partner"`},
		"an unknown role":      {Identity{Role: "boss"}, `there is no role "boss"; the roles are: staff, partner, viewer`, ""},
		"a role with a filter": {Identity{Role: "partner"}, "role partner uses a key's attributes", ""},
		"a role and a key":     {Identity{Role: "staff", Key: "ada"}, "give a role or a key, not both", ""},
		"an expired key":       {Identity{Key: "former"}, "key former expired on 2001-01-01", ""},
		"a misspelled key":     {Identity{Key: "globx"}, `did you mean "globex"?`, ""},
		"the key itself":       {Identity{Key: "globex-key"}, "no key has that name", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := s.orders(c.who)
			expectText(t, got, c.want)
			expectText(t, s.lastAuditLine(), c.audit)
			if strings.Contains(got, "globex-key") {
				t.Errorf("the error repeats the key: %s", got)
			}
		})
	}
}

func TestTheZeroIdentityNeedsADefaultRole(t *testing.T) {
	expectText(t, openShop(t, "default_role: staff\n", "").orders(Identity{}), "the configuration has no default_role")
}
