package child

import "os"

// version is the state of a database on disk. Each field is nil if there is no such file.
type version struct{ file, log os.FileInfo }

// currentVersion gives the zero value for an engine whose children follow changes themselves.
func (p *pool) currentVersion() (v version, err error) {
	if !p.engine.KeepsFile {
		return v, nil
	}
	v.file, err = os.Stat(p.options.Path)
	v.log, _ = os.Stat(p.options.Path + p.engine.LogSuffix) // most files have none
	return v, err
}

func (v version) equal(other version) bool {
	return unchanged(v.file, other.file) && unchanged(v.log, other.log)
}

// overwrittenSince reports a change in place, as cp makes it, which heeds no lock.
func (v version) overwrittenSince(before version) bool {
	return os.SameFile(v.file, before.file) && !unchanged(v.file, before.file)
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
