// Package keys owns the operator's commands on keys: it lists them, and adds,
// rotates and revokes those of the keys file. It needs no warehouse and no secret.
package keys

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// Commands acts on the keys of one configuration. A command that fails leaves the keys file as it was.
type Commands struct {
	// Config is the configuration's path.
	Config string
	Getenv func(string) string
	// Stdout gets a new key and nothing else. Stderr is told what was done.
	Stdout, Stderr io.Writer
}

const shownOnce = "The key is shown only this once. A running gateway accepts it within a few seconds."

// Add makes a key.
func (c Commands) Add(ctx context.Context, entry Entry) error {
	if err := checkTyped(entry.Name); err != nil {
		return fmt.Errorf("the name %w; retype it", err)
	}
	return c.edit(ctx, func(e *edit) error {
		if taken, found := e.lookUp(entry.Name); found {
			return fmt.Errorf("%s: there is already a key %q; `keys rotate` gives it a new secret", config.Position(taken.At), entry.Name)
		}
		digest := e.newSecret()
		if err := e.Append(entry.Node(digest)); err != nil {
			return fmt.Errorf("cannot add to %s, since %w; add the entry that `warehouse-mcp keygen` prints by hand", e.source.Path, err)
		}
		e.note("Added %q to %s, with the role %s and the key id %s.", entry.Name, e.source.Path, entry.Role, auth.KeyID(digest))
		e.note(shownOnce)
		if len(entry.Attributes) > 0 {
			e.note("Run `warehouse-mcp check` to see that its attributes fit their columns: only the warehouse can tell.")
		}
		_, err := e.validate()
		return err
	})
}

// newSecret returns its digest.
func (e *edit) newSecret() string {
	e.secret = auth.Generate()
	return auth.Hash(e.secret)
}

// Rotate gives a key a second secret, and a new expiry unless that is zero. The first works until Finish.
func (c Commands) Rotate(ctx context.Context, name string, expires time.Time) error {
	return c.edit(ctx, func(e *edit) error {
		entry, err := e.find(name)
		if err != nil {
			return err
		}
		var old config.Key
		old.Expires, _ = config.ParseExpiry(e.text(entry.Value("expires")))
		ids, digest := e.keyIDs(entry), e.newSecret()
		switch expired := old.ExpiredAt(time.Now()); {
		case expired && expires.IsZero():
			return fmt.Errorf("the key %q expired on %s, so a new secret would not work; give --expires too", name, day(old.Expires))
		case expired:
			// The expiry is the entry's, so a later one would revive the old secret.
			err = e.Set(entry.index, "sha256", yamldoc.Literal(digest))
			e.note("Renewed %q with the key id %s. Its expired secret is removed, so there is nothing to finish.", name, auth.KeyID(digest))
		case len(ids) > 1:
			return fmt.Errorf("the key %q is already being rotated, from the key id %s to %s; "+
				"end that with --finish, which keeps the new secret, or --cancel, which drops it", name, ids[0], ids[len(ids)-1])
		default:
			err = e.Extend(entry.index, "sha256", yamldoc.Literal(digest))
			e.note("Rotating %q from the key id %s to %s. Both work until you run this command with --finish.",
				name, strings.Join(ids, ", "), auth.KeyID(digest))
		}
		e.note(shownOnce)
		if err == nil && !expires.IsZero() {
			err = e.Set(entry.index, "expires", yamldoc.Literal(day(expires)))
		} else if old.ExpiredAt(time.Now().Add(config.ExpiryNotice)) {
			e.note("warning: the new secret also expires on %s. To move that, --cancel and rotate with --expires.", day(old.Expires))
		}
		if err != nil {
			return entry.refusal(err)
		}
		_, err = e.validate()
		return err
	})
}

// Finish ends a rotation, and keeps only the newest secret.
func (c Commands) Finish(ctx context.Context, name string) error {
	return c.endRotation(ctx, name, "Finished", func(secrets int) (from, to int) { return secrets - 1, secrets })
}

// Cancel ends a rotation, and drops the newest secret.
func (c Commands) Cancel(ctx context.Context, name string) error {
	return c.endRotation(ctx, name, "Cancelled", func(secrets int) (from, to int) { return 0, secrets - 1 })
}

func (c Commands) endRotation(ctx context.Context, name, done string, kept func(secrets int) (from, to int)) error {
	return c.edit(ctx, func(e *edit) error {
		entry, err := e.find(name)
		if err != nil {
			return err
		}
		ids := e.keyIDs(entry)
		if len(ids) < 2 {
			return fmt.Errorf("the key %q has one secret, so no rotation is under way; `keys rotate` without this flag starts one", name)
		}
		from, to := kept(len(ids))
		if err := e.Keep(entry.index, "sha256", from, to); err != nil {
			return entry.refusal(err)
		}
		e.note("%s the rotation of %q. The key id %s stays, and %s stops within a few seconds.",
			done, name, strings.Join(ids[from:to], ", "), strings.Join(slices.Concat(ids[:from], ids[to:]), ", "))
		_, err = e.validate()
		return err
	})
}

// keyIDs has one for each of an entry's digests.
func (e *edit) keyIDs(entry listed) (ids []string) {
	digests := []*yamldoc.Node{entry.Value("sha256")}
	if digests[0].Is(yamldoc.List) {
		digests = digests[0].Items
	}
	for _, n := range digests {
		id := "(unknown)" // it may come from a variable that only the gateway has
		if digest, ok := config.ParseDigest(e.text(n)); ok {
			id = auth.KeyID(digest)
		}
		ids = append(ids, id)
	}
	return ids
}

// Revoke deletes a key's entry. With force it does so even if the configuration stays invalid.
func (c Commands) Revoke(ctx context.Context, name string, force bool) error {
	return c.edit(ctx, func(e *edit) error {
		entry, err := e.find(name)
		if err != nil {
			return err
		}
		var ids []string
		// An invalid file may have the name twice.
		for found := true; found; entry, found = e.lookUp(name) {
			if err := e.Remove(entry.index, "name", "sha256"); err != nil {
				return entry.refusal(err)
			}
			ids = append(ids, e.keyIDs(entry)...)
		}
		e.note("Revoked %q, with the key id %s. A running gateway refuses it within a few seconds.", name, strings.Join(ids, ", "))
		review, err := e.validate()
		switch {
		case err != nil && !force:
			return fmt.Errorf("%w; with --force the key is revoked all the same", err)
		case err != nil:
			e.note("warning: the configuration is invalid, so a gateway takes no other change and would not start. Run `warehouse-mcp check`.")
		case review.KeysByName()[name] != nil:
			e.note("warning: another key of that name, at %s, still works.", review.KeysByName()[name].At)
		case len(review.Keys) == 0 && review.OIDC == nil && !slices.ContainsFunc(review.Roles, hasEnvironmentKey):
			e.note("warning: that was the last key. A gateway that serves HTTP keeps running, but would not start without one.")
		}
		return nil
	})
}

func hasEnvironmentKey(role config.Role) bool { return role.APIKeyEnv != "" }
