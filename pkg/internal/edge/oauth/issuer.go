package oauth

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"
)

const (
	// maxKeyAge is how long a key that the issuer has withdrawn can still sign.
	maxKeyAge = 5 * time.Minute
	// The rate limit on fetches, whatever tokens arrive: a burst of fetchBurst, and
	// then one in each fetchPause.
	fetchBurst   = 3
	fetchPause   = 5 * time.Second
	fetchTimeout = 5 * time.Second

	maxLoggedKeys = 10
)

// Issuer holds an authorization server's signing keys, and outlives a change of
// configuration. go-oidc's own key set would ask the issuer again for each bad
// token, and would never notice a withdrawn key.
type Issuer struct {
	url     string
	log     *slog.Logger
	fetches *rate.Limiter
	google  *tokenInfo

	mu    sync.Mutex
	state keyState
	// fetching is closed when the fetch under way ends, and nil if there is none.
	fetching chan struct{}
}

type keyState struct {
	issuerKeys
	fetched time.Time
	// down says that the latest fetch failed. The keys of an earlier one stay in use.
	down bool
}

// NewIssuer does not contact the issuer.
func NewIssuer(url string, log *slog.Logger) *Issuer {
	return &Issuer{url: url, log: log, fetches: rate.NewLimiter(rate.Every(fetchPause), fetchBurst), google: newTokenInfo()}
}

// Warm fetches the keys in the background, so that the log shows a wrong address early.
func (i *Issuer) Warm() { i.refresh() }

// verify succeeds if one of the issuer's keys signed the token.
func (i *Issuer) verify(ctx context.Context, signed *jose.JSONWebSignature) error {
	state := i.current()
	ok := state.verify(signed)
	if ok && time.Since(state.fetched) < maxKeyAge {
		return nil
	}
	// A token of a known key does not wait for an issuer that was down last time.
	if done := i.refresh(); done != nil && (!ok || !state.down) {
		select {
		case <-done:
		case <-ctx.Done():
			return ErrIssuerDown
		}
	}
	latest := i.current()
	if latest.fetched != state.fetched {
		ok = latest.verify(signed)
	}
	switch {
	case ok:
		return nil
	case latest.down:
		return ErrIssuerDown
	}
	return fmt.Errorf("%w: none of the issuer's keys signed it; its kid is %.80q", ErrUnverified, signed.Signatures[0].Header.KeyID)
}

func (s keyState) verify(signed *jose.JSONWebSignature) bool {
	header := signed.Signatures[0].Header
	for _, key := range s.keys {
		if header.KeyID != "" && header.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if _, err := signed.Verify(key); err == nil {
			return true
		}
	}
	return false
}

// userInfoURL waits for the issuer's metadata, if that has never been read.
func (i *Issuer) userInfoURL(ctx context.Context) (string, error) {
	if i.current().fetched.IsZero() {
		if done := i.refresh(); done != nil {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
	}
	state := i.current()
	if state.fetched.IsZero() {
		return "", ErrIssuerDown
	}
	return state.userInfoURL, nil
}

func (i *Issuer) current() keyState {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.state
}

// refresh starts or joins a fetch. It returns nil when it is too soon for another.
func (i *Issuer) refresh() <-chan struct{} {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.fetching == nil && i.fetches.Allow() {
		i.fetching = make(chan struct{})
		go i.fetch()
	}
	return i.fetching
}

func (i *Issuer) fetch() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	found, err := discover(ctx, i.url)
	// Only one fetch runs at a time. It logs without the lock, which every token needs.
	i.logChange(i.current(), found, err)

	i.mu.Lock()
	defer i.mu.Unlock()
	if err == nil {
		i.state = keyState{issuerKeys: found, fetched: time.Now()}
	} else {
		i.state.down = true
	}
	close(i.fetching)
	i.fetching = nil
}

func (i *Issuer) logChange(before keyState, found issuerKeys, err error) {
	if err != nil {
		if !before.down {
			i.log.Warn("cannot fetch the issuer's signing keys; those known so far stay in use", "issuer", i.url, "error", err)
		}
		return
	}
	if before.down {
		i.log.Info("the issuer's signing keys can be fetched again", "issuer", i.url)
	}
	if len(found.keys) == 0 && (len(before.keys) > 0 || before.fetched.IsZero()) {
		i.log.Warn("the issuer has no usable signing key, so every token is refused", "issuer", i.url)
	}
	newlyDropped := slices.DeleteFunc(slices.Clone(found.dropped), func(why string) bool { return slices.Contains(before.dropped, why) })
	if len(newlyDropped) > 0 {
		why := strings.Join(newlyDropped[:min(len(newlyDropped), maxLoggedKeys)], "; ")
		i.log.Warn("some of the issuer's keys are left out", "issuer", i.url, "count", len(newlyDropped), "usable", len(found.keys), "why", why)
	}
}
