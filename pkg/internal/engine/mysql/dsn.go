package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"
)

var errInvalidDSN = errors.New("the MySQL DSN is not valid: write mysql://USER:PASSWORD@HOST:PORT/DATABASE?ssl-mode=MODE, " +
	"with special characters percent-encoded, or USER:PASSWORD@tcp(HOST:PORT)/DATABASE")

// ignoredOptions are the driver's options that would undo a lock or a setting of the gateway's, or that it has no use for.
var ignoredOptions = []string{
	"allowAllFiles", "allowOldPasswords", "charset", "checkConnLiveness", "clientFoundRows", "collation", "columnsWithAlias", "compress",
	"interpolateParams", "loc", "maxAllowedPacket", "multiStatements", "parseTime", "readTimeout", "rejectReadOnly", "timeTruncate",
	"tinyInt1IsBool", "writeTimeout",
}

// options holds the parameters of a DSN that have not been read yet.
type options map[string]string

// take reads the option that has one of these names.
func (o options) take(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, o[name])
		delete(o, name)
	}
	return value
}

func (o options) takeBool(name string, standard bool) (bool, error) {
	value, err := strconv.ParseBool(cmp.Or(o.take(name), strconv.FormatBool(standard)))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", name)
	}
	return value, nil
}

// parseDSN reads either form of DSN. No error quotes a part of it, since one that is misplaced may be the password.
func parseDSN(dsn string) (*mysqldriver.Config, error) {
	if dsn = strings.TrimSpace(dsn); dsn == "" {
		return nil, errors.New("the MySQL DSN is empty")
	}
	parse := parseDriverForm
	if urlScheme.MatchString(dsn) {
		parse = parseURL
	}
	config, query, ok := parse(dsn)
	values, err := url.ParseQuery(query)
	if !ok || err != nil {
		return nil, errInvalidDSN
	}
	given := options{}
	for name, all := range values {
		given[name] = all[len(all)-1]
	}
	given.take(ignoredOptions...)
	for _, apply := range []func(*mysqldriver.Config) error{given.setConnection, given.setTLS, given.setVariables} {
		if err := apply(config); err != nil {
			return nil, fmt.Errorf("in the MySQL DSN, %w", err)
		}
	}
	config.Logger = &mysqldriver.NopLogger{}
	return config, nil
}

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

func parseURL(dsn string) (config *mysqldriver.Config, query string, ok bool) {
	address, err := url.Parse(dsn)
	if err != nil || address.Scheme != "mysql" && address.Scheme != "mariadb" || address.Opaque != "" {
		return nil, "", false
	}
	// A #, or an @ after the host, is part of a password that was not encoded.
	if strings.Contains(dsn, "#") || strings.Contains(address.EscapedPath(), "@") ||
		address.User == nil && strings.Contains(address.RawQuery, "@") {
		return nil, "", false
	}
	config = mysqldriver.NewConfig()
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(address.Hostname(), "localhost"), cmp.Or(address.Port(), "3306"))
	return config, address.RawQuery, true
}

// driverForm splits off the options, which may hold a file's path. The driver would take its last slash for the database's.
var driverForm = regexp.MustCompile(`(?s)^((?:.*@)?(?:(?:tcp[46]?|unix)(?:\([^)]*\))?)?/[^/?@]*)(?:\?([^@]*))?$`)

func parseDriverForm(dsn string) (config *mysqldriver.Config, query string, ok bool) {
	parts := driverForm.FindStringSubmatch(dsn)
	if parts == nil {
		return nil, "", false
	}
	config, err := mysqldriver.ParseDSN(parts[1])
	return config, parts[2], err == nil
}

func (o options) setConnection(config *mysqldriver.Config) (err error) {
	config.User, config.Passwd = cmp.Or(o.take("user"), config.User), cmp.Or(o.take("password"), config.Passwd)
	if path := o.take("socket"); path != "" {
		config.Net, config.Addr = "unix", path
	}
	config.ConnectionAttributes = cmp.Or(o.take("connectionAttributes"), "program_name:warehouse-mcp")
	if config.Timeout, err = time.ParseDuration(cmp.Or(o.take("timeout"), connectTimeout.String())); err != nil || config.Timeout <= 0 {
		return errors.New("timeout must be a duration, such as 10s")
	}
	if config.AllowNativePasswords, err = o.takeBool("allowNativePasswords", true); err != nil {
		return err
	}
	config.AllowCleartextPasswords, err = o.takeBool("allowCleartextPasswords", false)
	return err
}

var (
	variableName  = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$|^autocommit$`)
	variableValue = regexp.MustCompile(`^([\w.+-]+|'[^'\\]*')$`)
)

// setVariables takes the options that are left for session variables. The gateway's own settings come after them.
func (o options) setVariables(config *mysqldriver.Config) error {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !variableName.MatchString(name) {
			return errors.New("an option is not known: there are ssl-mode, ssl-ca, ssl-cert, ssl-key, socket, timeout, " +
				"allowCleartextPasswords and session variables, such as max_execution_time")
		}
		if !variableValue.MatchString(o[name]) {
			return errors.New("a session variable's value must be a number, a word or text in single quotes")
		}
		if err := config.Apply(mysqldriver.AddParam(name, o[name])); err != nil {
			return err
		}
	}
	return nil
}
