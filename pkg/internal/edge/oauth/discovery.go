package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

const maxDocumentBytes = 1 << 20

// issuerKeys is what discovery finds through an issuer's metadata.
type issuerKeys struct {
	keys []jose.JSONWebKey
	// dropped names each unusable key, with the reason.
	dropped     []string
	userInfoURL string
}

type serverMetadata struct {
	Issuer   string `json:"issuer"`
	Keys     string `json:"jwks_uri"`
	UserInfo string `json:"userinfo_endpoint"`
}

func fetchMetadata(ctx context.Context, server string) (metadata serverMetadata, err error) {
	base, err := url.Parse(strings.TrimSuffix(server, "/"))
	if err != nil {
		return metadata, err
	}
	// MCP lets an issuer publish by OpenID Connect Discovery or by RFC 8414.
	if err := getJSON(ctx, server, base.String()+"/.well-known/openid-configuration", &metadata); err != nil {
		other := base.Scheme + "://" + base.Host + "/.well-known/oauth-authorization-server" + base.EscapedPath()
		if otherErr := getJSON(ctx, server, other, &metadata); otherErr != nil {
			return metadata, fmt.Errorf("%w, and %w", err, otherErr)
		}
	}
	if metadata.Issuer != server {
		return metadata, fmt.Errorf("it calls itself %.200q; the configuration must match that exactly", metadata.Issuer)
	}
	return metadata, nil
}

// discover finds an issuer's public signing keys by its metadata.
func discover(ctx context.Context, issuer string) (issuerKeys, error) {
	metadata, err := fetchMetadata(ctx, issuer)
	if err != nil {
		return issuerKeys{}, err
	}
	if metadata.Keys == "" {
		return issuerKeys{}, errors.New("its metadata has no jwks_uri")
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(ctx, issuer, metadata.Keys, &set); err != nil {
		return issuerKeys{}, err
	}
	if set.Keys == nil {
		return issuerKeys{}, fmt.Errorf("%s is not a key set", metadata.Keys)
	}
	found := issuerKeys{userInfoURL: metadata.UserInfo}
	for _, raw := range set.Keys {
		// A key of a kind that is not known here must not make the others unusable.
		if key, err := parseKey(raw); err != nil {
			found.dropped = append(found.dropped, err.Error())
		} else {
			found.keys = append(found.keys, key)
		}
	}
	return found, nil
}

func parseKey(raw json.RawMessage) (key jose.JSONWebKey, err error) {
	members, err := parseClaims(raw)
	if err != nil {
		return key, errors.New("an entry of the key set is no JSON object")
	}
	// A key is trusted for where it is published, so its certificate adds nothing. Go
	// rejects some that issuers use, such as those with a negative serial number.
	maps.DeleteFunc(members, func(name string, _ any) bool { return strings.HasPrefix(name, "x5") })
	bare, err := json.Marshal(members)
	if err == nil {
		err = key.UnmarshalJSON(bare)
	}
	switch use := members.text("use"); {
	case use != "" && use != "sig":
		err = fmt.Errorf("its use is %.20q, not signing", use)
	case err != nil:
	case !key.IsPublic():
		err = errors.New("it is not a public key")
	case key.Algorithm != "" && !slices.Contains(algorithms, jose.SignatureAlgorithm(key.Algorithm)):
		err = fmt.Errorf("its alg %.20q is not supported", key.Algorithm)
	}
	if err != nil {
		return key, fmt.Errorf("key %.80q: %.200s", members.text("kid"), err.Error())
	}
	return key, nil
}

func getJSON(ctx context.Context, issuer, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: noDowngrade{issuer}}).Do(request)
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

// noDowngrade keeps each request to an https issuer, and each redirect, off plain HTTP.
type noDowngrade struct{ issuer string }

func (t noDowngrade) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && !strings.HasPrefix(t.issuer, "http:") {
		return nil, errors.New("an https issuer must not lead to plain http")
	}
	return http.DefaultTransport.RoundTrip(request)
}
