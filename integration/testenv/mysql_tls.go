package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// MySQLCertificates holds the paths of PEM files. Authority has signed the client's
// certificate, and the server's, which names 127.0.0.1 and not localhost.
type MySQLCertificates struct{ Authority, ClientCertificate, ClientKey string }

func (s *MySQLServer) writeCertificates() error {
	s.TLS = MySQLCertificates{s.file("authority.pem"), s.file("client.pem"), s.file("client.key")}
	authority := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	var authorityKey *ecdsa.PrivateKey
	for _, name := range []string{"authority", "server", "client"} {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return err
		}
		template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
		if authorityKey == nil {
			template, authorityKey = authority, key
		}
		template.Subject = pkix.Name{CommonName: string(s.Flavor) + " test " + name}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		certificate, signErr := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		keyBytes, keyErr := x509.MarshalPKCS8PrivateKey(key)
		err = errors.Join(signErr, keyErr, s.writePEM(name+".pem", "CERTIFICATE", certificate), s.writePEM(name+".key", "PRIVATE KEY", keyBytes))
		if err != nil {
			return err
		}
	}
	return nil
}

// writePEM lets the server's account read the file. Its folder keeps others out.
func (s *MySQLServer) writePEM(name, kind string, data []byte) error {
	text := pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})
	return errors.Join(os.WriteFile(s.file(name), text, 0o644), os.Chmod(s.file(name), 0o644))
}
