package httpapi

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/netip"
	"runtime/debug"

	"github.com/go-chi/chi/v5/middleware"
)

const (
	requestIDHeader = "X-Request-Id"
	maxBodyBytes    = 1 << 20
)

// assignRequestID makes the request's id. chi's RequestID would take it from the
// client, who could then write into the audit log.
func assignRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(requestIDHeader, rand.Text())
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

func requestID(w http.ResponseWriter) string { return w.Header().Get(requestIDHeader) }

// recoverPanic keeps the panic's value, which may hold data, from both the
// client and the log.
func (e *Edge) recoverPanic(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if value := recover(); value != nil {
				e.Logger.Error("panic while serving a request",
					"request_id", requestID(w), "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
				refuse(w, http.StatusInternalServerError, "the gateway could not answer; its operator can find the cause in the log")
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// limitBody refuses a declared length at once. A body of unknown length fails
// when it is read, with *http.MaxBytesError.
func limitBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxBodyBytes {
			refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request body is over %d bytes", maxBodyBytes))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		next.ServeHTTP(w, r)
	})
}

// findClientIP uses the address that a trusted proxy forwards, and the peer's
// own if there is no usable one.
func findClientIP(trustedProxies []string) (func(http.Handler) http.Handler, error) {
	if len(trustedProxies) == 0 {
		return middleware.ClientIPFromRemoteAddr, nil
	}
	for _, proxy := range trustedProxies {
		if _, err := netip.ParsePrefix(proxy); err != nil {
			return nil, fmt.Errorf("server.trusted_proxies: %w", err)
		}
	}
	forwarded := middleware.ClientIPFromXFF(trustedProxies...)
	return func(next http.Handler) http.Handler {
		return middleware.ClientIPFromRemoteAddr(forwarded(next))
	}, nil
}
