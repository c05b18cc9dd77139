package oauth

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
)

// requireAccessToken refuses the other JWTs that an issuer signs with the same keys, above all ID tokens.
// No one mark tells them apart at every provider, so the tests go from the surest to the weakest.
func requireAccessToken(headerType string, c claims, settings *config.OIDC) error {
	if settings.TokenInfoURL != "" {
		return errors.New("it is an ID token, as is every JWT that Google signs")
	}
	if name := c.firstOf("at_hash", "c_hash", "s_hash"); name != "" {
		return errors.New("it is an ID token, since it has the claim " + name)
	}
	if labelled, err := labelledAsAccessToken(headerType, c); labelled || err != nil {
		return err
	}
	if mark := idTokenMark(c, settings.Audience); mark != "" {
		return errors.New("it is an ID token, since " + mark)
	}
	return nil
}

// labelledAsAccessToken reads what a token says of its own kind. It fails if any label names another kind.
func labelledAsAccessToken(headerType string, c claims) (labelled bool, err error) {
	// RFC 9068. A bare "JWT" says nothing.
	switch mediaType := strings.TrimPrefix(strings.ToLower(headerType), "application/"); {
	case strings.HasSuffix(mediaType, "at+jwt"), strings.HasPrefix(mediaType, "access"):
		labelled = true
	case strings.HasSuffix(mediaType, "+jwt"), mediaType == "id_token":
		return false, fmt.Errorf("its header's typ, %.40q, marks an ID token or another kind that gives no access", headerType)
	}
	// These are Keycloak's, Cognito's and PingAM's claims, and a common one.
	for _, name := range []string{"typ", "token_use", "tokenName", "token_type"} {
		switch label := strings.ToLower(c.text(name)); label {
		case "bearer", "access", "access_token":
			labelled = true
		case "id", "id_token":
			return false, fmt.Errorf("it is an ID token, since its %s is %q", name, c.text(name))
		case "refresh", "refresh_token", "offline", "logout":
			return false, fmt.Errorf("its %s is %q", name, c.text(name))
		}
	}
	return labelled, nil
}

// idTokenMark says what shows an unlabelled token to be an ID token, if anything does.
func idTokenMark(c claims, audience string) string {
	switch {
	case c.firstOf(scopeClaims...) != "":
		// Some issuers copy the nonce into access tokens too.
		return ""
	case c.firstOf("nonce") != "":
		return "it has a nonce and no scope"
	case c.isEntraAppOnly():
		return ""
	case c.text("azp") == audience:
		return "it has no scope, and its audience is the client that asked for it"
	case strings.Contains(audience, ":"), c.firstOf("client_id", "cid") != "":
		// An ID token's audience is a client's id, and not an API's URI.
		return ""
	case c.isFromEntra():
		return "it has neither the scp of a user's access token nor the azp of an application's"
	}
	if name := c.firstOf("auth_time", "amr", "sid"); name != "" && c.firstOf("azp") == "" {
		return "it describes a sign-in, with " + name + ", and has no scope or client"
	}
	return ""
}

func (c claims) isFromEntra() bool {
	return c.firstOf("tid") != "" && (slices.Contains([]string{"1.0", "2.0"}, c.text("ver")) || c.firstOf("oid", "uti") != "")
}

// isEntraAppOnly recognises a token of the client credentials flow. Entra names the client in access
// tokens alone, and gives scp to each that has a user.
func (c claims) isEntraAppOnly() bool {
	return c.firstOf("scp") == "" && (c.text("idtyp") == "app" || c.isFromEntra() && c.firstOf("azp", "appid") != "")
}
