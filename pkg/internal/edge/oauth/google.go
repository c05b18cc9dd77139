package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// googleTokenPrefix starts each of Google's access tokens. No other credential is sent there.
	googleTokenPrefix = "ya29."
	// maxAnswerAge is how long a token that was revoked at Google can still work.
	maxAnswerAge = 5 * time.Minute
	maxAnswers   = 10_000
	// Whatever tokens arrive, Google is asked about lookupBurst of them, and then lookupsPerSecond.
	lookupBurst      = 100
	lookupsPerSecond = 20
)

var errUnknownToGoogle = fmt.Errorf("%w: Google does not know it, or it has expired or been revoked", ErrUnverified)

// tokenInfo caches what Google has said of its access tokens, which are opaque.
type tokenInfo struct {
	lookups  *rate.Limiter
	inFlight singleflight.Group

	mu sync.Mutex
	// answers is keyed by a digest of the token and of the settings under which it was checked.
	answers map[string]answer
}

type answer struct {
	claims         claims
	asked, expires time.Time
}

func newTokenInfo() *tokenInfo {
	return &tokenInfo{lookups: rate.NewLimiter(lookupsPerSecond, lookupBurst), answers: map[string]answer{}}
}

func (v *Verifier) isGoogleAccessToken(credential string) bool {
	return v.Config.OIDC.TokenInfoURL != "" && strings.HasPrefix(credential, googleTokenPrefix)
}

func (v *Verifier) verifyWithGoogle(ctx context.Context, token string) (claims, error) {
	info, settings := v.Issuer.google, v.Config.OIDC
	digest := sha256.Sum256([]byte(settings.TokenInfoURL + "\n" + settings.Audience + "\n" + token))
	id := string(digest[:])
	known, ok := info.cached(id)
	if ok && !time.Now().Before(known.expires) {
		return nil, ErrExpired
	} else if ok && time.Since(known.asked) < maxAnswerAge {
		return known.claims, nil
	}
	fresh, err, _ := info.inFlight.Do(id, func() (any, error) {
		// Other requests share this lookup, so it outlives the first one's caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		latest, err := v.askGoogle(ctx, token)
		if ok && errors.Is(err, ErrIssuerDown) {
			// While Google is down the cached answer stays in use, and is checked again after fetchPause.
			latest, err = answer{known.claims, time.Now().Add(fetchPause - maxAnswerAge), known.expires}, nil
		}
		if err != nil {
			info.evict(id)
			return nil, err
		}
		info.store(id, latest)
		return latest.claims, nil
	})
	c, _ := fresh.(claims)
	return c, err
}

func (v *Verifier) askGoogle(ctx context.Context, token string) (answer, error) {
	settings := v.Config.OIDC
	if !v.Issuer.google.lookups.Allow() {
		return answer{}, fmt.Errorf("%w: too many unknown tokens are being looked up", ErrIssuerDown)
	}
	c, err := v.askAbout(ctx, token, http.MethodPost, settings.TokenInfoURL)
	if err != nil {
		return answer{}, err
	}
	if audience := c.text("aud"); audience != settings.Audience {
		return answer{}, fmt.Errorf("%w: expected audience %q got %.150q", ErrUnverified, settings.Audience, audience)
	}
	exp, _ := textOf(c["exp"])
	seconds, err := strconv.ParseInt(exp, 10, 64)
	expires := time.Unix(seconds, 0)
	if err != nil || !time.Now().Before(expires) {
		return answer{}, ErrExpired
	}
	if err := v.addUserInfo(ctx, token, c); err != nil {
		return answer{}, err
	}
	// Anyone can open a Google account under an address that is not theirs.
	if verified, _ := textOf(c["email_verified"]); verified != "true" {
		delete(c, "email")
	}
	return answer{c, time.Now(), expires}, nil
}

// addUserInfo adds the Workspace domain, which tokeninfo does not give.
func (v *Verifier) addUserInfo(ctx context.Context, token string, c claims) error {
	address, err := v.Issuer.userInfoURL(ctx)
	if err != nil || address == "" {
		return err
	}
	user, err := v.askAbout(ctx, token, http.MethodGet, address)
	if errors.Is(err, ErrIssuerDown) {
		return err
	}
	// A token without the sign-in scopes has no user info.
	if err == nil && user.text("sub") == c.text("sub") {
		c["hd"] = user["hd"]
	}
	return nil
}

// askAbout sends the token in a header, since errors quote the address.
func (v *Verifier) askAbout(ctx context.Context, token, method, address string) (claims, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIssuerDown, err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// A transport follows no redirect, which would take the token elsewhere.
	response, err := noDowngrade{v.Config.OIDC.Issuer}.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %s does not answer", ErrIssuerDown, address)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return nil, errUnknownToGoogle
	default:
		return nil, fmt.Errorf("%w: %s answers %d", ErrIssuerDown, address, response.StatusCode)
	}
	body, readErr := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes))
	c, err := parseClaims(body)
	if readErr != nil || err != nil {
		return nil, fmt.Errorf("%w: %s gives no JSON object", ErrIssuerDown, address)
	}
	return c, nil
}

func (t *tokenInfo) cached(id string) (answer, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known, ok := t.answers[id]
	return known, ok
}

func (t *tokenInfo) evict(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.answers, id)
}

func (t *tokenInfo) store(id string, latest answer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.answers) >= maxAnswers {
		// The limit on lookups lets in fewer than maxAnswers within maxAnswerAge.
		maps.DeleteFunc(t.answers, func(_ string, old answer) bool { return time.Since(old.asked) >= maxAnswerAge })
	}
	t.answers[id] = latest
}
