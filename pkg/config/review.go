package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// Review is a configuration that was loaded only to see who has what access. Never serve it.
type Review struct {
	*Config
	// Warnings say what was missing, and what took its place.
	Warnings []string
	// LacksKeysFile is set when the keys of keys_file are not known.
	LacksKeysFile bool

	path string
	// present is set for an earlier version, which may be a copy in another folder.
	present *Review
	// borrowed holds the files that such a copy took from the present version's folder.
	borrowed []string
	// unset holds the places of the variables that stand for their own names.
	unset map[yamldoc.Position]unsetVariable
}

type unsetVariable struct{ name, key string }

// notAboutAccess are the values that a review can do without, as the loader names them.
var notAboutAccess = []string{
	"project", "endpoint", "max_connections", "memory_limit_mb", "maximum_bytes_billed", "toolset", "sha256",
	"public_url", "an origin", "a trusted proxy", "issuer", "authorization_server", "tokeninfo_url",
	"max_rows", "timeout_s", "max_result_chars", "max_cell_chars", "max_sql_chars", "requests_per_minute", "max_concurrent",
}

// LoadForReview is Load without the need for a keys file, or for a variable whose value does not decide access.
func LoadForReview(path string, getenv func(string) string) (*Review, error) {
	return (&Review{path: path}).load(newLoader(getenv, newPacking()))
}

// LoadEarlier is LoadForReview for an earlier version of r, whose relative paths mean what they would in r's place.
func (r *Review) LoadEarlier(path string, getenv func(string) string) (*Review, error) {
	return (&Review{path: path, present: r}).load(newLoader(getenv, newPacking()))
}

// InKeysFile reports whether a key is declared in keys_file.
func (r *Review) InKeysFile(key *Key) bool { return key.At.File == r.keysFile }

func (r *Review) load(l *loader) (_ *Review, err error) {
	l.review, r.unset = r, map[yamldoc.Position]unsetVariable{}
	names := map[string]bool{}
	l.StandIn = func(at yamldoc.Position, what, name string) string {
		r.unset[at], names[name] = unsetVariable{name, what}, true
		return name
	}
	if r.Config, err = l.load(r.path); err != nil {
		return nil, err
	}
	if len(names) > 0 {
		r.warn("%s names variables that are not set, so each stands for its own name: %s",
			r.path, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
	}
	return r, nil
}

func (r *Review) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// excuse drops the mistakes of a stand-in that does not matter, and asks for the variable behind any other.
func (r *Review) excuse(mistakes []yamldoc.Mistake) (left []yamldoc.Mistake) {
	if r == nil {
		return mistakes
	}
	for _, mistake := range mistakes {
		variable, isUnset := r.unset[mistake.At]
		if isUnset {
			mistake.Message = fmt.Sprintf("%s: the variable %s is unset or empty, and access depends on it; set it", variable.key, variable.name)
		}
		if !isUnset || !slices.Contains(notAboutAccess, variable.key) {
			left = append(left, mistake)
		}
	}
	return left
}

// inPlace is relativeTo for a path that is never opened, such as a database's.
func (r *Review) inPlace(n *yamldoc.Node, path string) string {
	if r == nil || r.present == nil || filepath.IsAbs(path) {
		return relativeTo(n, path)
	}
	below, err := filepath.Rel(absolutePath(filepath.Dir(r.path)), absolutePath(filepath.Dir(n.At.File)))
	if err != nil || r.isPresent(n.At.File) {
		return relativeTo(n, path)
	}
	return filepath.Join(filepath.Dir(r.present.path), below, path)
}

// isPresent reports whether a file that an earlier version reads is not an earlier one.
func (r *Review) isPresent(file string) bool {
	return r.present != nil && (slices.Contains(r.borrowed, file) || slices.Contains(r.present.Files, absolutePath(file)))
}

// base is relativeTo for extends. A copy that lacks its base takes the present version's.
func (r *Review) base(n *yamldoc.Node, path string) string {
	base := relativeTo(n, path)
	if r == nil || r.present == nil {
		return base
	}
	if present := r.inPlace(n, path); isMissing(base) && !isMissing(present) {
		base, r.borrowed = present, append(r.borrowed, present)
	}
	if r.isPresent(base) {
		r.warn("both versions extend %s, so a change in that file is not shown; compare with a copy of the whole folder", base)
	}
	return base
}

// skipsKeysFile reports whether a review must do without the keys file at path.
func (r *Review) skipsKeysFile(path string) bool {
	switch {
	case r == nil:
		return false
	case isMissing(path):
		r.warn("there is no keys_file %s, so its keys are left out", path)
	case r.isPresent(path): // its keys may name roles that did not exist
		r.warn("both versions name the keys_file %s, so its keys are left out; compare with a copy of the whole folder", path)
	default:
		return false
	}
	r.LacksKeysFile = true
	return true
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// absolutePath leaves a relative path as it is if there is no working directory, which reading a file reports.
func absolutePath(path string) string {
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}
