package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const nginxConfig = `daemon off;
pid nginx.pid;
error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
%s
}`

// Nginx serves what site returns, inside its http block, until the test ends.
// The site must listen on address alone, with TLS. The transport trusts it.
func Nginx(tb testing.TB, site func(address, certificateFile, keyFile string) string) (url string, transport *http.Transport) {
	tb.Helper()
	program := Program(tb, "nginx")
	folder, err := newHome()
	tb.Cleanup(func() { _ = os.RemoveAll(folder.dir) })
	if err != nil {
		tb.Fatal(err)
	}
	address := freeAddress(tb)
	certificate, key, transport := selfSign(tb, folder.dir)
	config := filepath.Join(folder.dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, site(address, certificate, key)), 0o644); err != nil {
		tb.Fatal(err)
	}
	nginx, err := folder.serve(func() error {
		conn, err := tls.Dial("tcp", address, transport.TLSClientConfig)
		if err != nil {
			return err
		}
		return conn.Close()
	}, program, "-p", folder.dir, "-c", config, "-e", "stderr")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		nginx.stop(syscall.SIGTERM)
		if log, _ := os.ReadFile(filepath.Join(folder.dir, "log")); tb.Failed() {
			tb.Logf("nginx's log ends:\n%s", log[max(0, len(log)-3000):])
		}
	})
	return "https://" + address, transport
}

func freeAddress(tb testing.TB) string {
	tb.Helper()
	port, err := freePort()
	if err != nil {
		tb.Fatal(err)
	}
	return fmt.Sprintf("127.0.0.1:%d", port)
}

// selfSign writes a certificate for 127.0.0.1, and returns a transport that
// trusts no other.
func selfSign(tb testing.TB, dir string) (certificateFile, keyFile string, transport *http.Transport) {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		tb.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificateDER, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})
	certificateFile, keyFile = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	if err := errors.Join(certificateErr, keyErr,
		os.WriteFile(certificateFile, certificate, 0o644),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), 0o644),
	); err != nil {
		tb.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}
	tb.Cleanup(transport.CloseIdleConnections)
	return certificateFile, keyFile, transport
}
