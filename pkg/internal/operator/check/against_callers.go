package check

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"warehouse-mcp/pkg/config"
)

func (d *comparison) compareKeys(isKnown func(*config.Key) bool) {
	index := func(c *Check) (names []string, keys map[string]*config.Key) {
		all := c.keys()
		keys = make(map[string]*config.Key, len(all))
		for i := range all {
			names, keys[all[i].Name] = append(names, all[i].Name), &all[i]
		}
		return names, keys
	}
	oldNames, oldKeys := index(d.old)
	nowNames, nowKeys := index(d.now)
	for _, name := range union(nowNames, oldNames) {
		var found []change
		switch old, now := oldKeys[name], nowKeys[name]; {
		case old != nil && now != nil:
			found = d.compareKey(old, now)
		case !isKnown(cmp.Or(old, now)):
		case old == nil:
			found = compareGivenRole("", now.Role)
		default:
			found = compareGivenRole(old.Role, "")
		}
		for _, c := range found {
			d.byCaller.add(c, "key "+name)
		}
	}
}

// compareGivenRole takes "" for no role.
func compareGivenRole(old, now string) []change {
	if old == now {
		return nil
	}
	return []change{{directionOf(old == "", now == ""), "(role)", fromTo(cmp.Or(old, "no role"), cmp.Or(now, "no role"))}}
}

// compareKey gives no attribute's value, which may come from a secret variable.
func (d *comparison) compareKey(old, now *config.Key) []change {
	found := compareGivenRole(old.Role, now.Role)
	for _, name := range slices.Sorted(maps.Keys(now.Attributes)) {
		before, had := old.Attributes[name]
		if after := now.Attributes[name].Values; had && (!holdsAll(after, before.Values) || !holdsAll(before.Values, after)) {
			found = append(found, change{changes, "(attributes)", name + " has other values"})
		}
	}
	if !old.Expires.Equal(now.Expires) {
		isLater := now.Expires.IsZero() || !old.Expires.IsZero() && now.Expires.After(old.Expires)
		found = append(found, change{directionOf(isLater, !isLater), "(expires)", fromTo(expiryText(old.Expires), expiryText(now.Expires))})
	}
	if old.Limits == now.Limits {
		return found
	}
	// A limit that only follows the role's is reported with the role.
	ofRole := compareLimits(d.old.config.Role(old.Role).Limits, d.now.config.Role(now.Role).Limits)
	return append(found, slices.DeleteFunc(compareLimits(old.Limits, now.Limits), func(c change) bool {
		return old.Role == now.Role && slices.Contains(ofRole, c)
	})...)
}

func expiryText(day time.Time) string {
	if day.IsZero() {
		return "never"
	}
	return day.Format(time.DateOnly)
}

// compareTokens tries a token for each entry of oidc.roles, and for each two, whose order decides.
func (d *comparison) compareTokens() {
	old, now := tokenEntries(d.old.config), tokenEntries(d.now.config)
	for _, c := range compareClaims(d.old.config.OIDC, d.now.config.OIDC) {
		d.byCaller.add(c, "all tokens")
	}
	if reflect.DeepEqual(old, now) {
		return
	}
	tried := map[string]bool{}
	try := func(held []string) (isSame bool) {
		held = slices.Compact(slices.Sorted(slices.Values(held)))
		found, who := compareGivenRole(roleOf(old, held), roleOf(now, held)), "tokens of "+groupsText(held)
		if found != nil && !tried[who] {
			d.byCaller.add(found[0], who)
		}
		tried[who] = true
		return found == nil
	}
	var unchanged [][]string
	for _, entry := range slices.Concat(now, old) {
		if try(entry.Values) && !slices.ContainsFunc(unchanged, func(held []string) bool { return slices.Equal(held, entry.Values) }) {
			unchanged = append(unchanged, entry.Values)
		}
	}
	for i, first := range unchanged {
		for _, second := range unchanged[:i] {
			try(slices.Concat(first, second))
		}
	}
}

// roleOf gives the role of a token whose claim holds just these values, or "".
func roleOf(entries []config.OIDCRole, held []string) string {
	for _, entry := range entries {
		if !slices.ContainsFunc(entry.Values, func(value string) bool { return !slices.Contains(held, value) }) {
			return entry.Role
		}
	}
	return ""
}

// compareClaims finds a change in whose tokens count, and in what is read from them.
func compareClaims(old, now *config.OIDC) []change {
	if old == nil || now == nil {
		return nil
	}
	found := slices.Concat(compareText("(issuer)", old.Issuer, now.Issuer), compareText("(audience)", old.Audience, now.Audience),
		compareText("(role_claim)", old.RoleClaim, now.RoleClaim),
		compareText("(scopes)", listOrDash(slices.Sorted(slices.Values(old.Scopes))), listOrDash(slices.Sorted(slices.Values(now.Scopes)))))
	claims := map[string]string{}
	for _, entry := range old.Roles {
		for _, attribute := range entry.Attributes {
			claims[attribute.Name] = attribute.Claim
		}
	}
	for _, entry := range now.Roles {
		for _, attribute := range entry.Attributes {
			if claim := claims[attribute.Name]; claim != "" && claim != attribute.Claim {
				found = append(found, change{changes, "(attributes)", attribute.Name + " comes from the claim " + fromTo(claim, attribute.Claim)})
			}
		}
	}
	return found
}
