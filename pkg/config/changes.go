package config

import (
	"reflect"
	"slices"
)

// Changes names the entries in which a configuration differs from an earlier one.
type Changes struct {
	Keys, Roles, Datasets, Queries Change
}

// Change holds sorted names.
type Change struct {
	Added, Removed, Changed []string
}

// ChangesSince compares each entry by itself: a key is not named for a change to its role.
func (c *Config) ChangesSince(before *Config) Changes {
	sameKey := func(old, key *Key) bool {
		inherited := func(cfg *Config, key *Key) bool { return key.Limits == cfg.Role(key.Role).Limits }
		return old.Role == key.Role && slices.Equal(old.SHA256, key.SHA256) && old.Expires.Equal(key.Expires) &&
			reflect.DeepEqual(old.Attributes, key.Attributes) && (old.Limits == key.Limits || inherited(before, old) && inherited(c, key))
	}
	inList := func(list string) Change {
		return compareEntries(before.entries[list], c.entries[list], func(a, b entryDigest) bool { return a == b })
	}
	return Changes{
		Keys:  compareEntries(before.KeysByName(), c.KeysByName(), sameKey),
		Roles: inList("roles"), Datasets: inList("datasets"), Queries: inList("queries"),
	}
}

func compareEntries[E any](before, now map[string]E, same func(old, entry E) bool) (change Change) {
	for name, entry := range now {
		if old, existed := before[name]; !existed {
			change.Added = append(change.Added, name)
		} else if !same(old, entry) {
			change.Changed = append(change.Changed, name)
		}
	}
	for name := range before {
		if _, exists := now[name]; !exists {
			change.Removed = append(change.Removed, name)
		}
	}
	slices.Sort(change.Added)
	slices.Sort(change.Removed)
	slices.Sort(change.Changed)
	return change
}
