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

// ErrChangedKey says that a key has another role or other attributes in files that are not in force.
var ErrChangedKey = errors.New("the key's entry has changed, and the key is stopped until the new configuration is in force")

// ExpiredError says that a credential matches a key that is past its expiry.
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
	byName   map[string]credential
	// withdrawn is set by a Revoker, and replaced whole.
	withdrawn atomic.Pointer[withdrawals]
}

type withdrawals map[config.Credential]config.Withdrawal

type digestPrefix [4]byte

type credential struct {
	id      config.Credential
	digest  []byte
	expires time.Time
	caller  *Caller
}

// NewKeyring indexes the configuration's keys.
func NewKeyring(cfg *config.Config) (*Keyring, error) {
	ring := &Keyring{
		byPrefix: make(map[digestPrefix][]credential, len(cfg.Keys)),
		byName:   make(map[string]credential, len(cfg.Keys)),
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
	k.byName[key.Name] = credential{id: config.Credential{Name: key.Name}, expires: key.Expires, caller: caller}
	for _, text := range key.SHA256 {
		digest, err := hex.DecodeString(text)
		if err != nil || len(digest) != sha256.Size {
			return errors.New("sha256 must be 64 hex digits")
		}
		if other := k.find(digest); other != nil && other.caller != caller {
			return fmt.Errorf("it has the same sha256 as key %q", other.caller.Name)
		}
		prefix := digestPrefix(digest)
		id := config.Credential{Name: key.Name, Digest: text}
		k.byPrefix[prefix] = append(k.byPrefix[prefix], credential{id, digest, key.Expires, caller})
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

// Authenticate returns the holder of a key, ErrUnknownKey, ErrChangedKey or an *ExpiredError.
func (k *Keyring) Authenticate(key string, now time.Time) (*Caller, error) {
	digest := sha256.Sum256([]byte(key))
	found := k.find(digest[:])
	if found == nil || key == "" { // the digest of nothing is an easy mistake to configure
		return nil, ErrUnknownKey
	}
	return k.callerIfActive(found, now)
}

// AuthenticateName is Authenticate for the key with that name. It asks for no
// credential, so it is for the operator's own commands only.
func (k *Keyring) AuthenticateName(name string, now time.Time) (*Caller, error) {
	found, ok := k.byName[name]
	if !ok {
		return nil, ErrUnknownKey
	}
	return k.callerIfActive(&found, now)
}

// callerIfActive refuses a key that has expired or that a Revoker has withdrawn.
func (k *Keyring) callerIfActive(found *credential, now time.Time) (*Caller, error) {
	switch w := k.withdrawals()[found.id].Merge(config.Withdrawal{Expires: found.expires}); {
	case w.Removed:
		return nil, ErrUnknownKey
	case !w.Expires.IsZero() && !now.Before(w.Expires):
		return nil, &ExpiredError{Name: found.caller.Name, Expires: w.Expires}
	case w.Changed:
		return nil, ErrChangedKey
	}
	return found.caller, nil
}

func (k *Keyring) withdrawals() withdrawals {
	if w := k.withdrawn.Load(); w != nil {
		return *w
	}
	return nil
}
