package testenv

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

// KubernetesAPI is a kube-apiserver with its etcd, on loopback. It checks and
// stores objects. It has no controllers or nodes, so nothing runs.
type KubernetesAPI struct {
	// Kubeconfig is the path of a file that reaches it as an administrator.
	Kubeconfig string
	url, token string
	client     http.Client
}

// Kubernetes starts an API server that lasts until the test ends.
func Kubernetes(tb testing.TB) *KubernetesAPI {
	tb.Helper()
	etcd, apiserver := Program(tb, "etcd"), Program(tb, "kube-apiserver")
	run := func(ready func() error, command ...string) {
		tb.Helper()
		server, err := home{dir: tb.TempDir()}.serve(ready, command...)
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { server.stop(syscall.SIGKILL) })
	}

	store, peer := "http://"+freeAddress(tb), "http://"+freeAddress(tb)
	run(func() error {
		response, err := http.Get(store + "/health")
		if err != nil {
			return err
		}
		return response.Body.Close()
	}, etcd, "--data-dir=data", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	dir, address := tb.TempDir(), freeAddress(tb)
	certificate, key, transport := selfSign(tb, dir)
	k := &KubernetesAPI{Kubeconfig: filepath.Join(dir, "kubeconfig"), url: "https://" + address, token: rand.Text()}
	k.client.Transport = transport
	tokens := filepath.Join(dir, "tokens.csv")
	if err := errors.Join(
		os.WriteFile(tokens, []byte(k.token+",test,test,system:masters\n"), 0o600),
		os.WriteFile(k.Kubeconfig, fmt.Appendf(nil, kubeconfig, k.url, certificate, k.token), 0o600),
	); err != nil {
		tb.Fatal(err)
	}
	run(func() error { return k.Send(http.MethodGet, "/readyz", "") }, apiserver,
		"--etcd-servers="+store, "--bind-address=127.0.0.1", "--secure-port="+strings.TrimPrefix(address, "127.0.0.1:"),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24",
		"--tls-cert-file="+certificate, "--tls-private-key-file="+key, "--token-auth-file="+tokens, "--authorization-mode=RBAC",
		"--service-account-issuer="+k.url, "--service-account-key-file="+key, "--service-account-signing-key-file="+key)
	return k
}

// Send makes a request with a body of YAML or JSON. A refusal is an error, and
// so is a warning.
func (k *KubernetesAPI) Send(method, path, body string) error {
	request, err := http.NewRequest(method, k.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+k.token)
	request.Header.Set("Content-Type", "application/yaml")
	response, err := k.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if warnings := response.Header.Values("Warning"); response.StatusCode >= 300 || len(warnings) > 0 {
		return fmt.Errorf("%s %s: %s %s %.1500s", method, path, response.Status, warnings, reply)
	}
	return err
}
