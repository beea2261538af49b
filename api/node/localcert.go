package node

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/disk"
)

const (
	localCertificateLife    = 825 * 24 * time.Hour // the longest that macOS accepts
	localCertificateRenewal = 30 * 24 * time.Hour
)

// openTLS reads the certificate of the client ports, after making it if it is a local one.
func (n *Node) openTLS() (err error) {
	certFile, keyFile := n.config.TLSCert, n.config.TLSKey
	if n.config.TLSLocal {
		certFile, keyFile = n.data.path("tls-cert.pem"), n.data.path("tls-key.pem")
		if hosts := n.config.localHosts(); !certificateServes(certFile, keyFile, hosts) {
			if err := makeCertificate(certFile, keyFile, hosts); err != nil {
				return fmt.Errorf("make a local certificate: %w", err)
			}
			n.config.Logger.Info("made a new local certificate, which clients must be told to trust", "file", certFile, "hosts", hosts)
		}
		n.LocalCertificate = certFile
	}
	n.tls, err = serverTLS(certFile, keyFile, n.config.Logger)
	return err
}

// localHosts lists the names by which clients may reach the node.
func (c Config) localHosts() []string {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for _, address := range []string{c.Advertise, c.HTTPAddress, c.GRPCAddress} {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			host = strings.Trim(address, "[]")
		}
		if host != "" && !net.ParseIP(host).IsUnspecified() && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func certificateServes(certFile, keyFile string, hosts []string) bool {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	return err == nil && time.Until(pair.Leaf.NotAfter) > localCertificateRenewal &&
		!slices.ContainsFunc(hosts, func(host string) bool { return pair.Leaf.VerifyHostname(host) != nil })
}

// makeCertificate signs a certificate with its own key. It is no authority, so trusting it vouches for no other host.
func makeCertificate(certFile, keyFile string, hosts []string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	validFrom := time.Now().Add(-time.Hour)
	template := &x509.Certificate{
		// Clients look a certificate up by its subject, and may trust those of several nodes.
		Subject:   pkix.Name{CommonName: "Freshet node " + rand.Text()[:8]},
		NotBefore: validFrom, NotAfter: validFrom.Add(localCertificateLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := disk.Replace(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})); err != nil {
		return err
	}
	return disk.Replace(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}
