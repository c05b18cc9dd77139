package oauth

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"
)

const (
	// maxKeyAge is how long a key that the issuer has withdrawn can still sign.
	maxKeyAge = 5 * time.Minute
	// Whatever tokens arrive, the issuer is asked fetchBurst times, and then once
	// in each fetchPause.
	fetchBurst   = 3
	fetchPause   = 5 * time.Second
	fetchTimeout = 5 * time.Second
)

// Issuer holds an authorization server's signing keys, and outlives a change of
// configuration. go-oidc's own key set would ask the issuer again for each bad
// token, and would never notice a withdrawn key.
type Issuer struct {
	url     string
	log     *slog.Logger
	fetches *rate.Limiter

	mu    sync.Mutex
	state keyState
	// fetching is closed when the fetch under way ends, and nil if there is none.
	fetching chan struct{}
}

type keyState struct {
	keys    []jose.JSONWebKey
	fetched time.Time
	// down says that the latest fetch failed. The keys of an earlier one stay in use.
	down bool
}

// NewIssuer does not contact the issuer.
func NewIssuer(url string, log *slog.Logger) *Issuer {
	return &Issuer{url: url, log: log, fetches: rate.NewLimiter(rate.Every(fetchPause), fetchBurst)}
}

// Warm fetches the keys in the background, so that the log shows a wrong address early.
func (i *Issuer) Warm() { i.refresh() }

// verify returns the payload if one of the issuer's keys signed it.
func (i *Issuer) verify(ctx context.Context, signed *jose.JSONWebSignature) ([]byte, error) {
	state := i.current()
	payload, ok := state.verify(signed)
	if ok && time.Since(state.fetched) < maxKeyAge {
		return payload, nil
	}
	// A token of a known key does not wait for an issuer that was down last time.
	if done := i.refresh(); done != nil && (!ok || !state.down) {
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ErrIssuerDown
		}
	}
	latest := i.current()
	if latest.fetched != state.fetched {
		payload, ok = latest.verify(signed)
	}
	switch {
	case ok:
		return payload, nil
	case latest.down:
		return nil, ErrIssuerDown
	}
	return nil, fmt.Errorf("%w: none of the issuer's keys signed it", ErrInvalid)
}

func (s keyState) verify(signed *jose.JSONWebSignature) ([]byte, bool) {
	header := signed.Signatures[0].Header
	for _, key := range s.keys {
		if header.KeyID != "" && header.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if payload, err := signed.Verify(key); err == nil {
			return payload, true
		}
	}
	return nil, false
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
	keys, err := fetchKeys(ctx, i.url)

	i.mu.Lock()
	defer i.mu.Unlock()
	if err == nil {
		if i.state.down {
			i.log.Info("the issuer's signing keys can be fetched again", "issuer", i.url)
		}
		i.state = keyState{keys: keys, fetched: time.Now()}
	} else if !i.state.down {
		i.state.down = true
		i.log.Warn("cannot fetch the issuer's signing keys; those known so far stay in use", "issuer", i.url, "error", err)
	}
	close(i.fetching)
	i.fetching = nil
}
