package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"warehouse-mcp/pkg/config"
)

// checkTimeout is how long a silent issuer gets, as a warehouse does.
const checkTimeout = 10 * time.Second

var guid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CheckSettings finds settings under which a well-known provider's tokens can never pass. It contacts nobody.
func CheckSettings(settings *config.OIDC) error {
	issuer, err := url.Parse(settings.Issuer)
	if err != nil {
		return err
	}
	host := issuer.Hostname()
	tenant, version, _ := strings.Cut(strings.Trim(issuer.Path, "/"), "/")
	isEntra := host == "login.microsoftonline.com"
	isOkta := strings.HasSuffix(host, ".okta.com") || strings.HasSuffix(host, ".oktapreview.com") || strings.HasSuffix(host, ".okta-emea.com")
	switch {
	case isEntra && (!guid.MatchString(tenant) || version != "v2.0"):
		return errors.New("for Entra ID it must be https://login.microsoftonline.com/TENANT/v2.0, with the tenant's id in lower case")
	case isEntra && !guid.MatchString(settings.Audience):
		return errors.New("its tokens have the API's client id as their aud, so oidc.audience must be that id, in lower case")
	case isOkta && tenant != "oauth2":
		return errors.New("only Okta can verify the access tokens of its org authorization server; use a custom one, such as /oauth2/default")
	case settings.Issuer == config.GoogleIssuer && !strings.HasSuffix(settings.Audience, ".apps.googleusercontent.com"):
		return errors.New("its access tokens have the OAuth client's id as their aud, so oidc.audience must be that id")
	}
	return nil
}

// CheckIssuer reads the issuer's metadata and keys. It returns how many keys can sign, and why the others cannot.
func CheckIssuer(ctx context.Context, settings *config.OIDC) (usable int, dropped []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	found, err := discover(ctx, settings.Issuer)
	if err == nil && len(found.keys) == 0 {
		err = errors.New("it has no usable signing key")
	}
	if server := settings.AuthorizationServer; err == nil && server != "" {
		if _, err = fetchMetadata(ctx, server); err != nil {
			err = fmt.Errorf("its authorization_server: %w", err)
		}
	}
	return len(found.keys), found.dropped, err
}
