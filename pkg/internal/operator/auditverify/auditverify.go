// Package auditverify owns `audit verify`: it checks each line against its seal, and each chain for lines out of place.
package auditverify

import (
	"bytes"
	"io"
	"slices"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/auditfile"
)

// Options says whose seals are trusted.
type Options struct {
	// Keys may hold empty ones, which are ignored.
	Keys []string
	// AllowUnkeyed accepts chains that were sealed without a key. So does giving no key.
	AllowUnkeyed bool
}

type verifier struct {
	report *Report
	// keys holds the empty key too. The one that matched last is first.
	keys        []*seal.Key
	needsSecret bool

	chains map[chainName]*chain
	// mismatched holds the lines that match no key, by the chain that they claim.
	mismatched map[seal.ChainID]*mismatch
	// badLines counts the lines so far that are reported as changed.
	badLines uint64
	// unsealed holds the stretches of the present file that no chain has yet been found to surround.
	unsealed []stretch

	// at is the present record, and records its number over all files.
	at      Place
	records int
}

// chainName sets apart a line that claims a chain, but has another key's seal.
type chainName struct {
	id  seal.ChainID
	key *seal.Key
}

// Verify reads the files, which may come in any order. The path "-" is stdin.
func Verify(paths []string, stdin io.Reader, options Options) (*Report, error) {
	v := &verifier{report: &Report{}, chains: map[chainName]*chain{}, mismatched: map[seal.ChainID]*mismatch{}}
	for _, secret := range options.Keys {
		if key := seal.NewKey(secret); key.IsSecret() {
			v.keys = append(v.keys, key)
		}
	}
	v.report.hasKey = len(v.keys) > 0
	v.keys, v.needsSecret = append(v.keys, seal.NewKey("")), v.report.hasKey && !options.AllowUnkeyed
	skipped, err := auditfile.Read(paths, stdin, func(record auditfile.Record) error {
		v.visit(record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	v.endFile()
	v.judgeMismatches()
	for _, c := range v.chains {
		v.judge(c)
	}
	v.report.Chains, v.report.unread, v.report.foreign = len(v.chains), skipped.Warnings(), skipped.Foreign
	v.report.otherLines += skipped.Lines
	v.report.trim()
	return v.report, nil
}

func (v *verifier) visit(record auditfile.Record) {
	if record.File != v.at.File {
		v.endFile()
	}
	v.records++
	v.at = Place{record.File, record.Line, v.records}
	line, ok := seal.Parse(record.Text)
	if !ok {
		// A full disk can take all of a line but its newline, and then a line of the server's own log.
		if end := bytes.LastIndex(record.Text, []byte(`"}time=`)); end >= 0 {
			line, ok = seal.Parse(record.Text[:end+len(`"}`)])
		}
	}
	if !ok {
		v.visitUnsealed(record.Text)
		return
	}
	i := slices.IndexFunc(v.keys, func(key *seal.Key) bool { return key.Matches(line) })
	if i < 0 {
		v.visitMismatch(line.Chain)
		return
	}
	v.keys[0], v.keys[i] = v.keys[i], v.keys[0]
	name := chainName{line.Chain, v.keys[0]}
	c := v.chains[name]
	if c == nil {
		c = &chain{chainName: name}
		v.chains[name] = c
	}
	v.report.Sealed++
	v.extend(c, line, record.Text)
}

func isEvent(text []byte, name string) bool {
	return bytes.HasPrefix(text, []byte(`{"event":"`+name+`","ts":"`))
}
