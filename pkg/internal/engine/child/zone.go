package child

// TimeZone implements backend.Backend. An embedded engine has no zone but the one it is given.
func (Backend) TimeZone() string { return "UTC" }
