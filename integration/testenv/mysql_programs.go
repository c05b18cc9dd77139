package testenv

import (
	"bytes"
	"os"
	"os/exec"
)

// Flavor is one of the two servers that speak MySQL's protocol and SQL.
type Flavor string

const (
	MariaDB Flavor = "MariaDB"
	MySQL   Flavor = "MySQL"
)

// Flavors lists both servers.
var Flavors = []Flavor{MariaDB, MySQL}

// mysqlPrograms are the commands that make a data folder and serve it, with the options of one flavor.
type mysqlPrograms struct{ install, serve []string }

// programs finds the flavor's programs, or says what is missing.
func (f Flavor) programs() (found mysqlPrograms, missing string) {
	if f == MariaDB {
		install, server := serverProgram("mariadb-install-db"), serverProgram("mariadbd")
		if install == "" || server == "" {
			return found, "MariaDB's mariadb-install-db and mariadbd programs"
		}
		const smallLog = "--innodb-log-file-size=16M"
		return mysqlPrograms{
			install: []string{install, "--no-defaults", "--auth-root-authentication-method=normal", "--skip-test-db",
				"--skip-name-resolve", smallLog, "--debug-no-sync"},
			serve: []string{server, "--no-defaults", smallLog, "--debug-no-sync"},
		}, ""
	}
	server := os.Getenv("WAREHOUSE_MCP_TEST_MYSQLD")
	if server == "" {
		server = serverProgram("mysqld")
	}
	// MariaDB installs a mysqld too.
	if version, err := exec.Command(server, "--version").Output(); err != nil || bytes.Contains(version, []byte("MariaDB")) {
		return found, "MySQL's mysqld program, on PATH or at the path that WAREHOUSE_MCP_TEST_MYSQLD gives"
	}
	const smallLog = "--innodb-redo-log-capacity=32M"
	return mysqlPrograms{
		install: []string{server, "--no-defaults", "--initialize-insecure", smallLog, "--auto-generate-certs=0",
			"--sha256-password-auto-generate-rsa-keys=0"},
		serve: []string{server, "--no-defaults", smallLog, "--mysqlx=0", "--auto-generate-certs=0"},
	}, ""
}

// serverProgram finds a program on PATH or in /usr/sbin, or gives "".
func serverProgram(name string) string {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}
