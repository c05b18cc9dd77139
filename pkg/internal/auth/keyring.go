package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"warehouse-mcp/pkg/config"
)

// ErrUnknownKey says that a credential matches no key.
var ErrUnknownKey = errors.New("the key is not known")

// ExpiredError says that a credential matches a key that has stopped.
type ExpiredError struct {
	Name    string
	Expires time.Time
}

func (e *ExpiredError) Error() string {
	return "the key expired on " + e.Expires.UTC().Format(time.DateOnly)
}

// Generate returns a new key of 256 random bits. Its prefix lets secret
// scanners recognise it.
func Generate() string {
	var secret [32]byte
	rand.Read(secret[:]) // never fails
	return "wmcp_" + hex.EncodeToString(secret[:])
}

// Hash returns the lower-case hex SHA-256 by which a configuration names a key.
func Hash(key string) string {
	digest := sha256.Sum256([]byte(key))
	return hex.EncodeToString(digest[:])
}

// Keyring holds the keys of one configuration. It is safe for concurrent use.
type Keyring struct {
	// byPrefix narrows the search by a digest's first bytes. The time that takes
	// can tell at most those bytes; the whole is compared in constant time.
	byPrefix map[digestPrefix][]credential
	byName   map[string]*Caller
	next     atomic.Pointer[Keyring]
}

type digestPrefix [4]byte

type credential struct {
	digest  []byte
	expires time.Time
	caller  *Caller
}

// NewKeyring indexes the configuration's keys.
func NewKeyring(cfg *config.Config) (*Keyring, error) {
	ring := &Keyring{
		byPrefix: make(map[digestPrefix][]credential, len(cfg.Keys)),
		byName:   make(map[string]*Caller, len(cfg.Keys)),
	}
	for _, key := range cfg.Keys {
		if err := ring.add(key, cfg.Role(key.Role)); err != nil {
			return nil, fmt.Errorf("key %q: %w", key.Name, err)
		}
	}
	return ring, nil
}

func (k *Keyring) add(key config.Key, role *config.Role) error {
	if role == nil {
		return fmt.Errorf("there is no role %q", key.Role)
	}
	caller := &Caller{Name: key.Name, Role: role, Attributes: key.Attributes, Limits: key.Limits}
	k.byName[key.Name] = caller
	for _, text := range key.SHA256 {
		digest, err := hex.DecodeString(text)
		if err != nil || len(digest) != sha256.Size {
			return errors.New("sha256 must be 64 hex digits")
		}
		if other := k.find(digest); other != nil && other.caller != caller {
			return fmt.Errorf("it has the same sha256 as key %q", other.caller.Name)
		}
		prefix := digestPrefix(digest)
		k.byPrefix[prefix] = append(k.byPrefix[prefix], credential{digest, key.Expires, caller})
	}
	return nil
}

func (k *Keyring) find(digest []byte) *credential {
	candidates := k.byPrefix[digestPrefix(digest)]
	for i := range candidates {
		if subtle.ConstantTimeCompare(candidates[i].digest, digest) == 1 {
			return &candidates[i]
		}
	}
	return nil
}

// Authenticate returns the holder of a key, ErrUnknownKey or an *ExpiredError.
func (k *Keyring) Authenticate(key string, now time.Time) (*Caller, error) {
	digest := sha256.Sum256([]byte(key))
	found := k.find(digest[:])
	switch {
	case found == nil || key == "": // the digest of nothing is an easy mistake to configure
		return nil, ErrUnknownKey
	case !found.expires.IsZero() && !now.Before(found.expires):
		return nil, &ExpiredError{Name: found.caller.Name, Expires: found.expires}
	}
	if next := k.next.Load(); next != nil {
		if _, err := next.Authenticate(key, now); err != nil {
			return nil, err
		}
	}
	return found.caller, nil
}

// Narrow stops the keys that a keyring which is not yet in force would refuse.
// It replaces an earlier narrowing.
func (k *Keyring) Narrow(next *Keyring) { k.next.Store(next) }

// Named returns the caller of the key with that name, expired or not, or nil.
// It asks for no credential, so it is for the operator's own commands only.
func (k *Keyring) Named(name string) *Caller { return k.byName[name] }
