package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/pkg/internal/socket"
)

// clientParameters are libpq's parameters that the driver does not know, and would send to the server as settings.
// Each has the variable that libpq reads in its absence, if the gateway acts on it. The rest are safe to ignore.
var clientParameters = map[string]string{
	"fallback_application_name": "", "gssencmode": "PGGSSENCMODE", "hostaddr": "PGHOSTADDR", "replication": "",
	"keepalives": "", "keepalives_count": "", "keepalives_idle": "", "keepalives_interval": "",
	"requirepeer": "PGREQUIREPEER", "requiressl": "PGREQUIRESSL", "sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR",
	"ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION", "ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION",

	"authtype": "", "client_encoding": "", "gssdelegation": "", "gsslib": "", "load_balance_hosts": "", "oauth_client_id": "",
	"oauth_client_secret": "", "oauth_issuer": "", "oauth_scope": "", "scram_client_key": "", "scram_server_key": "",
	"sslcompression": "", "sslkeylogfile": "", "tcp_user_timeout": "", "tty": "",
}

// libpqParameters holds the values of clientParameters.
type libpqParameters map[string]string

// parseDSN reads a connection string as libpq does. No error quotes a value, since one that is misplaced may be the password.
func parseDSN(dsn string) (*pgxpool.Config, error) {
	config, given, err := parseWithDriver(dsn)
	if err != nil {
		return nil, err
	}
	// The driver derives each host's TLS settings from these two, so they have to be in the string.
	if addresses := given["hostaddr"]; addresses != "" && !namesHosts(hostsOf(&config.ConnConfig.Config), addresses) {
		dsn = withParameter(dsn, "host", addresses)
		if config, _, err = parseWithDriver(dsn); err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(given["requiressl"], "1") && slices.ContainsFunc(attemptsOf(&config.ConnConfig.Config), isPlainTCP) {
		if config, _, err = parseWithDriver(withParameter(dsn, "sslmode", "require")); err != nil {
			return nil, err
		}
	}
	conn := &config.ConnConfig.Config
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	const name = "application_name"
	conn.RuntimeParams[name] = cmp.Or(conn.RuntimeParams[name], given["fallback_application_name"], "warehouse-mcp")
	conn.ValidateConnect = inReadCommitted(conn.ValidateConnect)
	for _, apply := range []func(*pgconn.Config) error{given.refuseUnsupported, given.setAddresses, given.setKeepAlive, given.setTLS} {
		if err := apply(conn); err != nil {
			return nil, fmt.Errorf("in the Postgres DSN, %w", err)
		}
	}
	return config, nil
}

// parseWithDriver drops the driver's errors, which hide a password only where they can tell which part it is.
func parseWithDriver(dsn string) (*pgxpool.Config, libpqParameters, error) {
	if strings.TrimSpace(dsn) == "" {
		return nil, nil, errors.New("the Postgres DSN is empty")
	}
	config, err := pgxpool.ParseConfig(dsn)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, errors.New("a certificate, key or service file that the Postgres DSN names cannot be read: " + unreadable.Err.Error())
	}
	// An @ in the host is the end of a password that was not encoded.
	if err != nil || strings.Index(config.ConnConfig.Host, "@") > 0 {
		return nil, nil, errors.New("the Postgres DSN is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, " +
			"with special characters percent-encoded, or host=HOST user=USER dbname=DATABASE")
	}
	given := libpqParameters{}
	for name, variable := range clientParameters {
		value, present := config.ConnConfig.RuntimeParams[name]
		if !present && variable != "" {
			value = os.Getenv(variable)
		}
		given[name] = value
		delete(config.ConnConfig.RuntimeParams, name)
	}
	return config, given, nil
}

// withParameter overrides a parameter, since the last of a name counts.
func withParameter(dsn, name, value string) string {
	switch {
	case !strings.HasPrefix(dsn, "postgres://") && !strings.HasPrefix(dsn, "postgresql://"):
		return dsn + " " + name + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
	case strings.Contains(dsn, "?"):
		return strings.TrimSuffix(dsn, "&") + "&" + name + "=" + url.QueryEscape(value)
	}
	return dsn + "?" + name + "=" + url.QueryEscape(value)
}

// attemptsOf lists what the driver tries, in order. The first is a copy.
func attemptsOf(conn *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: conn.Host, Port: conn.Port, TLSConfig: conn.TLSConfig}}, conn.Fallbacks...)
}

// hostsOf groups the attempts by host. Under sslmode=prefer or allow each host has two, one of them with TLS.
func hostsOf(conn *pgconn.Config) (hosts [][]*pgconn.FallbackConfig) {
	for rest := attemptsOf(conn); len(rest) > 0; {
		n := 1
		if len(rest) > 1 && rest[0].Host == rest[1].Host && (rest[0].TLSConfig == nil) != (rest[1].TLSConfig == nil) {
			n = 2
		}
		hosts, rest = append(hosts, rest[:n]), rest[n:]
	}
	return hosts
}

func isSocket(attempt *pgconn.FallbackConfig) bool {
	network, _ := pgconn.NetworkAddress(attempt.Host, attempt.Port)
	return network == "unix"
}

func isPlainTCP(attempt *pgconn.FallbackConfig) bool {
	return attempt.TLSConfig == nil && !isSocket(attempt)
}

// namesHosts is false where the driver has filled in its default, which is a socket's folder or else localhost.
func namesHosts(hosts [][]*pgconn.FallbackConfig, addresses string) bool {
	first := hosts[0][0]
	return len(hosts) > 1 || !isSocket(first) && (first.Host != "localhost" || !strings.Contains(addresses, ","))
}

// refuseUnsupported refuses each parameter that asks for a protection which the driver cannot give.
func (p libpqParameters) refuseUnsupported(conn *pgconn.Config) error {
	switch {
	case !slices.Contains([]string{"", "disable", "prefer"}, p["gssencmode"]):
		return errors.New("gssencmode must be disable or prefer: the gateway has no GSSAPI encryption, so use sslmode=verify-full")
	case p["requirepeer"] != "" && slices.ContainsFunc(attemptsOf(conn), isSocket):
		return errors.New("requirepeer is not supported: the gateway cannot check who owns a socket")
	case !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(p["replication"])):
		return errors.New("replication must be left out: the gateway needs an ordinary connection")
	}
	return nil
}

// setAddresses applies hostaddr. A host's name is still the one that its certificate and the password file must have.
func (p libpqParameters) setAddresses(conn *pgconn.Config) error {
	if p["hostaddr"] == "" {
		return nil
	}
	hosts, addresses := hostsOf(conn), strings.Split(p["hostaddr"], ",")
	if len(hosts) != len(addresses) {
		return errors.New("hostaddr must have as many entries as host")
	}
	for i, address := range addresses {
		if address = strings.TrimSpace(address); address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil || isSocket(hosts[i][0]) {
			return errors.New("hostaddr must hold IP addresses, each for a host that is not a socket's folder")
		}
		for _, attempt := range hosts[i] {
			attempt.Host = address
		}
	}
	conn.Host = hosts[0][0].Host
	return nil
}

func (p libpqParameters) setKeepAlive(conn *pgconn.Config) error {
	var numbers [4]int
	for i, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		number, err := strconv.ParseInt(strings.TrimSpace(cmp.Or(p[name], "-1")), 10, 32)
		if err != nil {
			return fmt.Errorf("%s must be a whole number", name)
		}
		numbers[i] = int(number)
	}
	dialer := &net.Dialer{Timeout: conn.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable: numbers[0] != 0,
		Idle:   time.Duration(max(numbers[1], 0)) * time.Second, Interval: time.Duration(max(numbers[2], 0)) * time.Second,
		Count: max(numbers[3], 0),
	}}
	conn.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		dialed, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return socket.Direct(dialed), nil
	}
	return nil
}

var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func (p libpqParameters) setTLS(conn *pgconn.Config) error {
	var versions [2]uint16
	for i, name := range []string{"ssl_min_protocol_version", "ssl_max_protocol_version"} {
		var known bool
		if versions[i], known = tlsVersions[strings.ToLower(p[name])]; !known {
			return fmt.Errorf("%s must be TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3", name)
		}
	}
	oldest, newest := cmp.Or(versions[0], tls.VersionTLS12), versions[1]
	if newest != 0 && newest < oldest {
		return errors.New("ssl_max_protocol_version is below ssl_min_protocol_version, which is TLSv1.2 unless it is given")
	}
	lists := revocationLists{file: p["sslcrl"], folder: p["sslcrldir"]}
	for _, attempt := range attemptsOf(conn) {
		config := attempt.TLSConfig
		if config == nil {
			continue
		}
		config.MinVersion, config.MaxVersion = oldest, newest
		verifies := !config.InsecureSkipVerify || config.VerifyPeerCertificate != nil
		if verifies && lists != (revocationLists{}) {
			config.VerifyConnection = func(state tls.ConnectionState) error { return lists.check(state.PeerCertificates, config.RootCAs) }
		}
	}
	return nil
}

// inReadCommitted wraps the driver's check of target_session_attrs, whose SELECT a standby may refuse. See beginSQL.
func inReadCommitted(validate pgconn.ValidateConnectFunc) pgconn.ValidateConnectFunc {
	if validate == nil {
		return nil
	}
	return func(ctx context.Context, pg *pgconn.PgConn) error {
		if err := pg.Exec(ctx, beginSQL).Close(); err != nil {
			return err
		}
		verdict := validate(ctx, pg)
		return cmp.Or(pg.Exec(ctx, "ROLLBACK").Close(), verdict)
	}
}
