package schema

// filesCatalog is reserved, so no configured table has it.
const filesCatalog = "_gw_files"

// FilesPath is the name by which a backend is asked for the data files that an absolute glob matches, as one table.
func FilesPath(glob string) []string { return []string{filesCatalog, "main", glob} }

// FilesGlob undoes FilesPath.
func FilesGlob(path []string) (glob string, isFiles bool) {
	if len(path) != 3 || path[0] != filesCatalog {
		return "", false
	}
	return path[2], true
}

// scansCatalog is reserved too.
const scansCatalog = "_gw_scans"

// ScanPath is the name by which a backend is asked about a FROM item that reads data files, such as read_parquet('a/*').
func ScanPath(item string) []string { return []string{scansCatalog, "main", item} }

// ScanItem undoes ScanPath.
func ScanItem(path []string) (item string, isScan bool) {
	if len(path) != 3 || path[0] != scansCatalog {
		return "", false
	}
	return path[2], true
}
