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

// KeyID is the start of a key's digest, which tells the keys of one name apart in the audit log.
func KeyID(digest string) string { return digest[:min(len(digest), 8)] }

// Keyring holds the keys of one configuration. It is safe for concurrent use.
type Keyring struct {
	// byPrefix narrows the search by a digest's first bytes. The time that takes
	// can tell at most those bytes; the whole is compared in constant time.
	byPrefix map[digestPrefix][]credential
	byName   map[string]*config.Key
	roles    map[string]*config.Role
	// withdrawn is set by a Revoker, and replaced whole.
	withdrawn atomic.Pointer[withdrawals]
}

type withdrawals map[config.Credential]config.Withdrawal

type digestPrefix [4]byte

// credential points into the configuration, which may have 100,000 keys.
type credential struct {
	key    *config.Key
	digest *string
}

// NewKeyring indexes the configuration's keys.
func NewKeyring(cfg *config.Config) (*Keyring, error) {
	ring := &Keyring{
		byPrefix: make(map[digestPrefix][]credential, len(cfg.Keys)),
		byName:   make(map[string]*config.Key, len(cfg.Keys)),
		roles:    make(map[string]*config.Role, len(cfg.Roles)),
	}
	for i := range cfg.Roles {
		ring.roles[cfg.Roles[i].Name] = &cfg.Roles[i]
	}
	for i := range cfg.Keys {
		if err := ring.add(&cfg.Keys[i]); err != nil {
			return nil, fmt.Errorf("key %q: %w", cfg.Keys[i].Name, err)
		}
	}
	return ring, nil
}

func (k *Keyring) add(key *config.Key) error {
	if k.roles[key.Role] == nil {
		return fmt.Errorf("there is no role %q", key.Role)
	}
	k.byName[key.Name] = key
	for i, text := range key.SHA256 {
		digest, err := hex.DecodeString(text)
		if err != nil || len(digest) != sha256.Size || hex.EncodeToString(digest) != text {
			return errors.New("sha256 must be 64 hex digits in lower case")
		}
		if other, found := k.find(digest); found && other.key != key {
			return fmt.Errorf("it has the same sha256 as key %q", other.key.Name)
		}
		prefix := digestPrefix(digest)
		k.byPrefix[prefix] = append(k.byPrefix[prefix], credential{key, &key.SHA256[i]})
	}
	return nil
}

func (k *Keyring) find(digest []byte) (credential, bool) {
	var text [2 * sha256.Size]byte
	hex.Encode(text[:], digest)
	for _, candidate := range k.byPrefix[digestPrefix(digest)] {
		if subtle.ConstantTimeCompare([]byte(*candidate.digest), text[:]) == 1 {
			return candidate, true
		}
	}
	return credential{}, false
}

// Authenticate returns the holder of a key, ErrUnknownKey, ErrChangedKey or an *ExpiredError.
func (k *Keyring) Authenticate(key string, now time.Time) (*Caller, error) {
	digest := sha256.Sum256([]byte(key))
	found, ok := k.find(digest[:])
	if !ok || key == "" { // the digest of nothing is an easy mistake to configure
		return nil, ErrUnknownKey
	}
	return k.callerIfActive(found.key, *found.digest, now)
}

// AuthenticateName is Authenticate for the key with that name. It asks for no
// credential, so it is for the operator's own commands only.
func (k *Keyring) AuthenticateName(name string, now time.Time) (*Caller, error) {
	found, ok := k.byName[name]
	if !ok {
		return nil, ErrUnknownKey
	}
	return k.callerIfActive(found, "", now)
}

// callerIfActive refuses a key that has expired or that a Revoker has withdrawn.
func (k *Keyring) callerIfActive(key *config.Key, digest string, now time.Time) (*Caller, error) {
	switch w := k.withdrawals()[config.Credential{Name: key.Name, Digest: digest}].Merge(config.Withdrawal{Expires: key.Expires}); {
	case w.Removed:
		return nil, ErrUnknownKey
	case !w.Expires.IsZero() && !now.Before(w.Expires):
		return nil, &ExpiredError{Name: key.Name, Expires: w.Expires}
	case w.Changed:
		return nil, ErrChangedKey
	}
	return &Caller{Name: key.Name, KeyID: KeyID(digest), Role: k.roles[key.Role], Attributes: key.Attributes, Limits: key.Limits}, nil
}

func (k *Keyring) withdrawals() withdrawals {
	if w := k.withdrawn.Load(); w != nil {
		return *w
	}
	return nil
}
