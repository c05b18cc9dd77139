package harness

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Salt is the PII salt of every gateway that the harness starts.
const Salt = "integrationTestSalt0123456789"

// Digest is the SHA-256 of text, in hex.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Pseudonym follows the documented formula.
func Pseudonym(scope, value string) string { return "pii_" + Digest(ScopeKey(scope) + value)[:16] }

// ScopeKey is the secret from which a scope's pseudonyms are made.
func ScopeKey(scope string) string {
	mac := hmac.New(sha256.New, []byte(Salt))
	mac.Write([]byte(scope))
	return hex.EncodeToString(mac.Sum(nil))
}

// KeyEntry is the YAML of a key whose secret is its name.
func KeyEntry(name, role, rest string) string {
	return "\n  - {name: " + name + ", sha256: '" + Digest(name) + "', role: " + role + ", " + rest + "}"
}
