package config

import (
	"maps"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// KeysFile is the keys file of a configuration, for the commands that edit it.
type KeysFile struct {
	// Path is empty if the configuration has no keys_file. NamedIn is the file that has.
	Path, NamedIn string

	config  string
	getenv  func(string) string
	packing *yamldoc.Packing
	// texts holds the configuration's own files, which may be pipes.
	texts map[string][]byte
}

// FindKeysFile reads no more of a configuration than its keys_file, so the rest may be invalid.
func FindKeysFile(path string, getenv func(string) string) (*KeysFile, error) {
	l := newLoader(getenv, newPacking())
	file := &KeysFile{config: path, getenv: getenv, packing: l.Packing, texts: l.texts}
	n := l.readChain(path, yamldoc.Position{File: path}).Value("keys_file")
	if name := l.optionalText(n, "keys_file"); name != "" {
		file.Path, file.NamedIn = relativeTo(n, name), n.At.File
	} else if len(l.Mistakes) > 0 {
		return nil, l.problems()
	}
	return file, nil
}

// Reader returns a reader that expands variables as Load does, and shares its work with it.
func (f *KeysFile) Reader() *yamldoc.Reader {
	return &yamldoc.Reader{Getenv: f.getenv, Packing: f.packing}
}

// Load is LoadForReview of the configuration as it would be if the keys file held text.
func (f *KeysFile) Load(text []byte) (*Review, error) {
	l := newLoader(f.getenv, f.packing)
	maps.Copy(l.texts, f.texts)
	if f.Path != "" {
		l.texts[f.Path] = text
	}
	return (&Review{path: f.config}).load(l)
}
