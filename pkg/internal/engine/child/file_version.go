package child

import "os"

// fileVersion is the state of a database on disk. Each field is nil if there is no such file.
type fileVersion struct{ file, log os.FileInfo }

// currentVersion gives the zero value for an engine whose children reopen the file themselves.
func (p *pool) currentVersion() (v fileVersion, err error) {
	if !p.engine.ReplaceOnFileChange {
		return v, nil
	}
	v.file, err = os.Stat(p.options.Path)
	v.log, _ = os.Stat(p.options.Path + p.engine.LogSuffix) // most files have none
	return v, err
}

func (v fileVersion) equal(other fileVersion) bool {
	return FileUnchanged(v.file, other.file) && FileUnchanged(v.log, other.log)
}

// overwrittenSince reports whether the file was rewritten in place, as by cp, which ignores locks.
func (v fileVersion) overwrittenSince(before fileVersion) bool {
	return os.SameFile(v.file, before.file) && !FileUnchanged(v.file, before.file)
}

// FileUnchanged reports whether a and b are the same file with the same time and size, or are both nil.
func FileUnchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
