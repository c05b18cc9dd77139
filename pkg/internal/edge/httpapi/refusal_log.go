package httpapi

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/edge/oauth"
)

const (
	// refusalsPerMinute bounds the lines that pass one logLimiter.
	refusalsPerMinute = 20
	maxCauseChars     = 500
)

// tokenRefusalLog tells the operator why tokens are refused. Its zero value is ready for use.
type tokenRefusalLog struct {
	// Anyone can send a token that the issuer never signed, which must not crowd out real users' causes.
	verified, unverified logLimiter
}

func (t *tokenRefusalLog) log(logger *slog.Logger, err error, failure loginFailure, clientIP, requestID string) {
	lines := &t.verified
	if errors.Is(err, oauth.ErrUnverified) || errors.Is(err, oauth.ErrIssuerDown) || errors.Is(err, errNotAToken) {
		lines = &t.unverified
	}
	cause := fmt.Sprintf("%.*s", maxCauseChars, err.Error())
	skipped, ok := lines.shouldLog(failure.name+"\n"+cause, time.Now())
	if !ok {
		return
	}
	fields := []any{"reason", failure.reason, "cause", cause, "client_ip", clientIP, "request_id", requestID}
	if failure.name != "" {
		fields = append(fields, "subject", failure.name)
	}
	if skipped > 0 {
		fields = append(fields, "not_logged", skipped)
	}
	logger.Warn("a token was refused", fields...)
}

// logLimiter lets each distinct line through once a minute, up to refusalsPerMinute lines.
type logLimiter struct {
	mu      sync.Mutex
	since   time.Time
	seen    map[string]bool
	skipped int
}

// shouldLog also returns how many lines were left out since the last one that was logged.
func (l *logLimiter) shouldLog(line string, now time.Time) (skipped int, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil || now.Sub(l.since) >= time.Minute {
		l.since, l.seen = now, map[string]bool{}
	}
	if l.seen[line] || len(l.seen) >= refusalsPerMinute {
		l.skipped++
		return 0, false
	}
	l.seen[line] = true
	skipped, l.skipped = l.skipped, 0
	return skipped, true
}
