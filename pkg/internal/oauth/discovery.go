package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

const maxDocumentBytes = 1 << 20

// fetchKeys finds an issuer's public signing keys by its metadata.
func fetchKeys(ctx context.Context, issuer string) ([]jose.JSONWebKey, error) {
	base, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: noDowngrade{base.Scheme}}
	var metadata struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	// MCP lets an issuer publish by OpenID Connect Discovery or by RFC 8414.
	if err := getJSON(ctx, client, base.String()+"/.well-known/openid-configuration", &metadata); err != nil {
		other := base.Scheme + "://" + base.Host + "/.well-known/oauth-authorization-server" + base.EscapedPath()
		if otherErr := getJSON(ctx, client, other, &metadata); otherErr != nil {
			return nil, errors.Join(err, otherErr)
		}
	}
	if metadata.Issuer != issuer {
		return nil, fmt.Errorf("it calls itself %.200q; oidc.issuer must match that exactly", metadata.Issuer)
	}
	if metadata.Keys == "" {
		return nil, errors.New("its metadata has no jwks_uri")
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(ctx, client, metadata.Keys, &set); err != nil {
		return nil, err
	}
	if set.Keys == nil {
		return nil, fmt.Errorf("%s is not a key set", metadata.Keys)
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Keys {
		// A key of a kind that is not known here must not spoil the rest.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && (key.Use == "" || key.Use == "sig") {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func getJSON(ctx context.Context, client *http.Client, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %d", address, response.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(into); err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	return nil
}

// noDowngrade keeps an https issuer's keys, and redirects to them, off plain HTTP.
type noDowngrade struct{ scheme string }

func (t noDowngrade) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && request.URL.Scheme != t.scheme {
		return nil, errors.New("signing keys must come over https")
	}
	return http.DefaultTransport.RoundTrip(request)
}
