package mysql

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

func TestFormsOfDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"mysql://ann:p%40s%2Fs@db.example/shop":                   "ann p@s/s tcp db.example:3306 shop preferred",
		"mariadb://ann@[::1]:3307/a%20b?ssl-mode=DISABLED":        "ann  tcp [::1]:3307 a b plain",
		"mysql://db.example?user=ann&password=x&sslmode=require":  "ann x tcp db.example:3306  encrypted",
		"mysql://ann@/shop?socket=/run/mysqld.sock":               "ann  unix /run/mysqld.sock shop plain",
		"ann:p@s/s?:@tcp(db.example)/shop?tls=true&parseTime=yes": "ann p@s/s?: tcp db.example:3306 shop verified",
		"ann@unix(/run/mysqld.sock)/shop":                         "ann  unix /run/mysqld.sock shop plain",
		"ann:x@/shop?socket=/run/a.sock":                          "ann x unix /run/a.sock shop plain",
	} {
		c, err := parseDSN(" " + dsn + "\n")
		if err != nil {
			t.Errorf("%s: %v", dsn, err)
			continue
		}
		security := "verified"
		switch {
		case c.TLS == nil:
			security = "plain"
		case c.AllowFallbackToPlaintext:
			security = "preferred"
		case c.TLS.InsecureSkipVerify:
			security = "encrypted"
		}
		wantEqual(t, dsn, strings.Join([]string{c.User, c.Passwd, c.Net, c.Addr, c.DBName, security}, " "), want)
	}
}

func TestABadDSNIsNotQuoted(t *testing.T) {
	for dsn, want := range map[string]string{
		"":                                          "is empty",
		"hunter2":                                   "is not valid",
		"postgres://ann:hunter2@db/shop":            "is not valid",
		"jdbc:mysql://ann:hunter2@db/shop":          "is not valid",
		"ann:hunter2@db:3306/shop":                  "is not valid",
		"mysql://ann:hunter2%@db/shop":              "is not valid",
		"mysql://ann:12/hunter2@db/shop":            "is not valid",
		"mysql://ann:12?hunter2@db/shop":            "is not valid",
		"mysql://ann:12#hunter2@db/shop":            "is not valid",
		"mysql://db/shop?hunter2":                   "an option is not known",
		"ann@tcp(db)/shop?strict=hunter2":           "an option is not known",
		"mysql://db/shop?sql_mode=1,a=hunter2":      "a session variable's value",
		"mysql://db/shop?ssl-mode=hunter2":          "ssl-mode must be",
		"mysql://db/shop?ssl-mode=REQUIRED&tls=0":   "disagree",
		"mysql://db/shop?ssl-mode=VERIFY_CA":        "needs ssl-ca",
		"mysql://db/shop?ssl-ca=/absent/hunter2":    "cannot be read",
		"mysql://db/shop?ssl-ca=dsn.go":             "no certificate",
		"mysql://db/shop?ssl-ca=a&tls=preferred":    "checks no certificate",
		"mysql://db/shop?ssl-cert=hunter2":          "together",
		"mysql://db/shop?ssl-cert=hunter2&ssl-key=": "together",
		"mysql://db/shop?timeout=hunter2":           "must be a duration",
	} {
		if _, err := New(Options{DSN: dsn}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", dsn, err, want)
		}
	}
}

func TestConnecting(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE USER {db}_tls IDENTIFIED BY 'hunter2' REQUIRE SSL; GRANT SELECT ON {db}.* TO {db}_tls;
			CREATE USER {db}_cert REQUIRE X509; GRANT SELECT ON {db}.* TO {db}_cert`)
		address := func(login string) string { return strings.TrimSuffix(server.DSN(d.name+login, d.name), "tls=false") }
		secure, certified := address("_tls:hunter2"), address("_cert")
		misnamed := strings.Replace(secure, "127.0.0.1", "localhost", 1)
		authority := "&ssl-ca=" + server.TLS.Authority
		client := "&ssl-cert=" + server.TLS.ClientCertificate + "&ssl-key=" + server.TLS.ClientKey
		for dsn, wantError := range map[string]string{
			secure:                       "",
			secure + "ssl-mode=REQUIRED": "",
			secure + "ssl-mode=VERIFY_IDENTITY" + authority:   "",
			misnamed + "ssl-mode=VERIFY_CA" + authority:       "",
			certified + "tls=true" + authority + client:       "",
			secure + "ssl-mode=DISABLED":                      "Access denied",
			secure + "ssl-mode=VERIFY_IDENTITY":               "certificate",
			secure + "ssl-ca=" + server.TLS.ClientCertificate: "unknown authority",
			misnamed + "ssl-mode=VERIFY_IDENTITY" + authority: "certificate",
			certified + authority:                             "Access denied",
			address("_tls:hunter23"):                          "Access denied",
			secure + "no_such_variable=1":                     "no_such_variable",

			fmt.Sprintf("%s_reader:reader-secret@unix(%s)/", d.name, server.Socket()): "",
		} {
			b := openBackend(t, dsn, 1)
			err := b.Ping(t.Context())
			switch {
			case err == nil && wantError == "":
				backendtest.WantRows(t, b, backendtest.Query("WITH w AS (SELECT 1) SELECT * FROM w"), "[[1]]")
				backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT repeat('x', 5000000)")), fault.TooExpensive)
			case err == nil || wantError == "" || !strings.Contains(engine.OperatorText(err), wantError):
				t.Errorf("%s: got %#v, want %q", dsn, err, wantError)
			case strings.Contains(engine.OperatorText(err), "hunter2"):
				t.Errorf("the password is in %#v", err)
			}
		}
	})
}
