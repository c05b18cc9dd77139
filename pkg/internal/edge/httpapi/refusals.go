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
	// refusalsPerMinute bounds the lines of one refusalLog.
	refusalsPerMinute = 20
	maxCauseChars     = 500
)

// tokenRefusals tells the operator why tokens are refused. Its zero value is ready for use.
type tokenRefusals struct {
	// Anyone can send a token that the issuer never signed, which must not crowd out real users' causes.
	verified, unverified refusalLog
}

func (t *tokenRefusals) log(logger *slog.Logger, err error, failure loginFailure, clientIP, requestID string) {
	lines := &t.verified
	if errors.Is(err, oauth.ErrUnverified) || errors.Is(err, oauth.ErrIssuerDown) || errors.Is(err, errNotAToken) {
		lines = &t.unverified
	}
	cause := fmt.Sprintf("%.*s", maxCauseChars, err.Error())
	skipped, ok := lines.admit(failure.name+"\n"+cause, time.Now())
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

// refusalLog admits each line once a minute, and only so many different ones.
type refusalLog struct {
	mu      sync.Mutex
	since   time.Time
	seen    map[string]bool
	skipped int
}

// admit also returns how many lines were left out since the last one that it admitted.
func (l *refusalLog) admit(line string, now time.Time) (skipped int, ok bool) {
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
