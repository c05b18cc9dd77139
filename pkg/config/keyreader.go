package config

import (
	"encoding/hex"
	"maps"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// KeyReader reads the keys of a configuration that may be invalid, so that a
// revocation waits for nothing else. It is not safe for concurrent use.
type KeyReader struct {
	path   string
	getenv func(string) string
	// latest was read for served.
	latest *KeyListing
	served *Config
}

// KeyReader returns a reader of the watcher's files, which shares no state with it.
func (w *Watcher) KeyReader() *KeyReader { return &KeyReader{path: w.path, getenv: w.getenv} }

// Read returns nil if the files are those that served was loaded from. It
// returns the same KeyListing for as long as they do not change.
func (r *KeyReader) Read(served *Config) *KeyListing {
	if r.served == served && maps.Equal(r.latest.read, r.latest.read.reread()) {
		return r.latest
	}
	r.latest, r.served = nil, nil
	unchanged := r.newLoader()
	for _, path := range served.sources {
		unchanged.readSource(path, yamldoc.Position{})
	}
	if len(unchanged.Mistakes) == 0 && hex.EncodeToString(unchanged.digest.Sum(nil)) == served.SHA256 {
		return nil
	}
	r.latest, r.served = &KeyListing{entries: map[Credential][]*Key{}, roles: map[string]bool{}, mentioned: map[string]bool{}}, served
	lister{r.newLoader(), r.latest}.list(r.path, served)
	return r.latest
}

func (r *KeyReader) newLoader() *loader {
	l := newLoader(r.getenv)
	l.skipStreams = true
	return l
}
