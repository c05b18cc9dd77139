package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/redislink"
)

const challenge = `Bearer realm="warehouse-mcp"`

var errNoKey = errors.New("send a key in the header 'Authorization: Bearer KEY' or 'X-Api-Key: KEY'")

func (e *Edge) authenticate(keyring *auth.Keyring) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			clientIP := middleware.GetClientIP(r.Context())
			key := presentedKey(r.Header)
			if key == "" {
				e.refuseLogin(w, r, clientIP, errNoKey)
				return
			}
			caller, err := keyring.Authenticate(key, time.Now())
			if err != nil {
				e.refuseLogin(w, r, clientIP, err)
				return
			}
			request := auth.Request{Caller: caller, ID: requestID(w), ClientIP: clientIP}
			next.ServeHTTP(w, r.WithContext(auth.WithRequest(r.Context(), request)))
		})
	}
}

// presentedKey prefers X-Api-Key, since a proxy in front may use Authorization
// for its own ends.
func presentedKey(header http.Header) string {
	if key := header.Get("X-Api-Key"); key != "" {
		return key
	}
	scheme, key, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

func (e *Edge) refuseLogin(w http.ResponseWriter, r *http.Request, clientIP string, err error) {
	reason, keyName, header := "unknown_key", "", challenge+`, error="invalid_token"`
	if expired, ok := errors.AsType[*auth.ExpiredError](err); ok {
		reason, keyName = "expired_key", expired.Name
	} else if errors.Is(err, errNoKey) {
		reason, header = "no_key", challenge
	}
	e.Metrics.FailedLogin()
	e.Audit.FailedLogin(clientIP, reason, keyName)

	if !e.Logins.AllowFailure(w, r, clientIP) {
		refuse(w, http.StatusTooManyRequests, "too many failed logins from this address; "+err.Error())
		return
	}
	w.Header().Set("WWW-Authenticate", header)
	refuse(w, http.StatusUnauthorized, err.Error())
}

func (e *Edge) limitRate(redis *redislink.Link) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			caller := auth.RequestFrom(r.Context()).Caller
			perMinute := caller.Limits.RequestsPerMinute
			if e.Keys.Allow(redis, w, r, caller.Name, perMinute) {
				next.ServeHTTP(w, r)
				return
			}
			e.Metrics.Throttled(caller.Role.Name)
			e.Audit.Throttled(caller.Name, caller.Role.Name)
			refuse(w, http.StatusTooManyRequests, fmt.Sprintf("this key is past its limit of %d requests a minute", perMinute))
		})
	}
}

func requireMonitoring(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.RequestFrom(r.Context()).Caller.Role.Monitoring {
			refuse(w, http.StatusForbidden, "metrics need a key whose role has monitoring: true")
			return
		}
		next.ServeHTTP(w, r)
	})
}
