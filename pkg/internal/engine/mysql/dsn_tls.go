package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
)

// tlsMode is a value of ssl-mode, as MySQL's own client has it.
type tlsMode uint8

const (
	tlsUnstated tlsMode = iota
	tlsDisabled
	tlsPreferred
	tlsRequired
	tlsVerifyCA
	tlsVerifyIdentity
)

// tlsModes has MySQL's words, then the driver's for its tls option, then libpq's.
var tlsModes = map[string]tlsMode{
	"": tlsUnstated, "disabled": tlsDisabled, "preferred": tlsPreferred, "required": tlsRequired,
	"verify-ca": tlsVerifyCA, "verify-identity": tlsVerifyIdentity,

	"false": tlsDisabled, "0": tlsDisabled, "skip-verify": tlsRequired, "true": tlsVerifyIdentity, "1": tlsVerifyIdentity,

	"disable": tlsDisabled, "prefer": tlsPreferred, "require": tlsRequired, "verify-full": tlsVerifyIdentity,
}

func (o options) takeTLSMode() (mode tlsMode, err error) {
	for _, name := range []string{"ssl-mode", "ssl_mode", "sslmode", "sslMode", "tls"} {
		stated, known := tlsModes[strings.ReplaceAll(strings.ToLower(o.take(name)), "_", "-")]
		switch {
		case !known:
			return 0, errors.New("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
		case mode != tlsUnstated && stated != tlsUnstated && stated != mode:
			return 0, errors.New("ssl-mode and tls disagree; give only one")
		}
		mode = max(mode, stated)
	}
	return mode, nil
}

func (o options) setTLS(config *mysqldriver.Config) error {
	mode, err := o.takeTLSMode()
	if err != nil {
		return err
	}
	fallsBack, err := o.takeBool("allowFallbackToPlaintext", false)
	if err != nil {
		return err
	}
	authority, certificate, key := o.take("ssl-ca", "ssl_ca"), o.take("ssl-cert", "ssl_cert"), o.take("ssl-key", "ssl_key")
	switch {
	case authority != "" && mode == tlsPreferred:
		return errors.New("ssl-ca needs an ssl-mode of VERIFY_CA or VERIFY_IDENTITY, since PREFERRED checks no certificate")
	case authority != "" && (mode == tlsUnstated || mode == tlsRequired):
		mode = tlsVerifyCA
	case authority == "" && mode == tlsVerifyCA:
		return errors.New("VERIFY_CA needs ssl-ca; VERIFY_IDENTITY can use the system's authorities")
	case mode == tlsUnstated && config.Net != "unix":
		mode = tlsPreferred
	}
	if mode <= tlsDisabled {
		return nil
	}
	config.AllowFallbackToPlaintext = fallsBack || mode == tlsPreferred
	config.TLS = &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: mode != tlsVerifyIdentity}
	config.TLS.ServerName, _, _ = net.SplitHostPort(config.Addr)
	if config.TLS.RootCAs, err = readAuthorities(authority); err != nil {
		return err
	}
	if mode == tlsVerifyCA {
		config.TLS.VerifyConnection = signedBy(config.TLS.RootCAs)
	}
	config.TLS.Certificates, err = readClientCertificate(certificate, key)
	return err
}

// readAuthorities gives nil, which stands for the system's, if there is no path.
func readAuthorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the file of ssl-ca cannot be read: %w", withoutPath(err))
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, errors.New("the file of ssl-ca holds no certificate in PEM")
	}
	return authorities, nil
}

func readClientCertificate(certificate, key string) ([]tls.Certificate, error) {
	if certificate == "" && key == "" {
		return nil, nil
	}
	if certificate == "" || key == "" {
		return nil, errors.New("ssl-cert and ssl-key must be given together")
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("the files of ssl-cert and ssl-key cannot be read: %w", withoutPath(err))
	}
	return []tls.Certificate{pair}, nil
}

func withoutPath(err error) error {
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable.Err
	}
	return err
}

// signedBy checks the server's certificate, but not the name in it.
func signedBy(authorities *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		intermediates := x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: authorities, Intermediates: intermediates})
		return err
	}
}
