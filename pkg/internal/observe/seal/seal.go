// Package seal owns the end of each audit line, which ties the line to the one before it:
//
//	,"chain":"<16 hex>","seq":N,"prev":"<32 hex>","mac":"<32 hex>"}
//
// The mac covers every byte before its own field. Since prev is in the line, a line can be
// checked alone, and a rotated file without the files before it.
package seal

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strconv"
	"strings"
)

// The variables that hold the key, and for `audit verify` the keys that came before it.
const (
	KeyVariable     = "WAREHOUSE_MCP_AUDIT_KEY"
	OldKeysVariable = "WAREHOUSE_MCP_AUDIT_OLD_KEYS"
)

// MinKeyBytes is the length below which a key can be guessed from any one line.
const MinKeyBytes = 16

const (
	chainField = `,"chain":"`
	seqField   = `","seq":`
	prevField  = `,"prev":"`
	macField   = `,"mac":"`
	lineEnd    = `"}`

	maxSeqDigits = 19
	macBytes     = len(macField) + len(MAC{}) + len(lineEnd)
	// MaxBytes is the most that a seal adds to a line.
	MaxBytes = len(chainField) + len(ChainID{}) + len(seqField) + maxSeqDigits + len(prevField) + len(MAC{}) + 1 + macBytes
)

// ChainID names the lines of one process, in hex.
type ChainID [16]byte

func (id ChainID) String() string { return string(id[:]) }

// MAC is the first half of an HMAC-SHA256, in hex.
type MAC [32]byte

// Link is a line's place in its chain.
type Link struct {
	Chain ChainID
	// Seq counts from 1.
	Seq uint64
	MAC MAC
}

// NewChain returns the link that comes before a new chain's first line.
func NewChain() Link {
	var random [len(ChainID{}) / 2]byte
	rand.Read(random[:]) // never fails
	var origin Link
	hex.Encode(origin.Chain[:], random[:])
	hex.Encode(origin.MAC[:], make([]byte, len(MAC{})/2))
	return origin
}

// Key seals lines and checks them. It is not safe for concurrent use.
type Key struct {
	hmac   hash.Hash
	digest []byte
	length int
}

// NewKey ignores space around the secret, which a mounted file often adds. Anyone can seal with an empty one.
func NewKey(secret string) *Key {
	secret = strings.TrimSpace(secret)
	return &Key{hmac: hmac.New(sha256.New, []byte(secret)), length: len(secret)}
}

// IsSecret is false for the empty key.
func (k *Key) IsSecret() bool { return k.length > 0 }

// IsShort is true for a secret of less than MinKeyBytes.
func (k *Key) IsShort() bool { return k.IsSecret() && k.length < MinKeyBytes }

// Append adds a whole line to out, without a newline, and returns the line's link. The
// fields are a JSON object that lacks its closing brace.
func (k *Key) Append(out, fields []byte, after Link) ([]byte, Link) {
	start, link := len(out), Link{Chain: after.Chain, Seq: after.Seq + 1}
	out = append(append(append(out, fields...), chainField...), link.Chain[:]...)
	out = strconv.AppendUint(append(out, seqField...), link.Seq, 10)
	out = append(append(append(out, prevField...), after.MAC[:]...), '"')
	link.MAC = k.mac(out[start:])
	return append(append(append(out, macField...), link.MAC[:]...), lineEnd...), link
}

// Matches reports whether this key sealed the line as it is now.
func (k *Key) Matches(line Line) bool {
	mac := k.mac(line.covered)
	return hmac.Equal(mac[:], line.MAC[:])
}

func (k *Key) mac(covered []byte) (mac MAC) {
	k.hmac.Reset()
	k.hmac.Write(covered)
	k.digest = k.hmac.Sum(k.digest[:0])
	hex.Encode(mac[:], k.digest[:len(mac)/2])
	return mac
}
