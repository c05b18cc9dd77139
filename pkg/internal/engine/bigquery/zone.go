package bigquery

// TimeZone implements backend.Backend. A project's default zone is not looked up.
func (*Backend) TimeZone() string { return "" }
