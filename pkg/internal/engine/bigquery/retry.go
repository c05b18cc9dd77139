package bigquery

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"google.golang.org/api/googleapi"
)

const (
	maxAttempts = 4
	// firstBackoff doubles, so the attempts span more than the second over which
	// BigQuery counts requests.
	firstBackoff = 200 * time.Millisecond
	// maxReplyBytes is above the size of a page, unless one row is huge.
	maxReplyBytes = 32 << 20
)

var errHugeReply = errors.New("the reply is too large")

// transientReasons holds every reason for which Google's client would try again.
var transientReasons = []string{"backendError", "internalError", "rateLimitExceeded", "jobRateLimitExceeded"}

// retryTransport retries a request after a transient error, a few times. Each is safe
// to repeat: the only one with an effect starts a job, under an id that
// BigQuery accepts once.
type retryTransport struct{ next http.RoundTripper }

// retriesExhausted is the error after the last attempt. It keeps its cause out of its text and does not
// unwrap, because Google's client retries what it recognises without limit.
type retriesExhausted struct{ cause error }

func (*retriesExhausted) Error() string { return "BigQuery did not answer" }

func (r retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var payload []byte
	if request.Body != nil {
		var err error
		payload, err = io.ReadAll(request.Body)
		if err := errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	for attempt, wait := 1, firstBackoff; ; attempt, wait = attempt+1, 2*wait {
		response, err := r.try(request, payload)
		if err == nil || errors.Is(err, errHugeReply) {
			return response, err
		}
		if attempt == maxAttempts || !sleep(request.Context(), wait+rand.N(wait/2)) {
			return nil, &retriesExhausted{err}
		}
	}
}

// try reads the whole reply, so that one which breaks off counts as a failure.
func (r retryTransport) try(original *http.Request, payload []byte) (*http.Response, error) {
	request := original.Clone(original.Context())
	if len(payload) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(payload))
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxReplyBytes {
		return nil, errHugeReply
	}
	if err := googleapi.CheckResponseWithBody(response, body); err != nil && isTransient(apiErrorIn(err)) {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func isTransient(r apiError) bool {
	return r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests || slices.Contains(transientReasons, r.reason)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
