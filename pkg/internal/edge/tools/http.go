package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/query"
)

// ServeHTTP answers one POST of stateless streamable HTTP. The request must have
// an auth.Request in its context, and a body of limited size.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from := auth.RequestFrom(r.Context())
	if from.Caller == nil {
		refuseHTTP(w, http.StatusUnauthorized, "the request has no caller")
		return
	}
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		refuseHTTP(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request body is over %d bytes", tooLarge.Limit))
		return
	} else if err != nil {
		refuseHTTP(w, http.StatusBadRequest, "the request body did not arrive whole")
		return
	}

	m := readMessage(body)
	if m.isNotification() {
		// Stateless calls share one session in the library, where a notification
		// could cancel another caller's request. None has any other effect.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	// Unless the library answers, the message was unfit for it or it panicked.
	status := http.StatusInternalServerError
	if m.problem != nil {
		status = http.StatusBadRequest
	}
	w.Header().Set("Content-Type", "application/json")
	call := query.Call{Caller: from.Caller, RequestID: from.ID, ClientIP: from.ClientIP}
	reply := s.answer(r.Context(), call, m, func(ctx context.Context) []byte {
		if request, ok := s.plainCall(ctx, r.Header, m); ok {
			result := s.handle(ctx, request)
			status = http.StatusOK
			return resultReply(m.ID, result)
		}
		held := s.dispatchHTTP(r.WithContext(ctx), w.Header(), m)
		status = held.status
		return held.body.Bytes()
	})
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	w.WriteHeader(status)
	_, _ = w.Write(reply) // fails only when the client has gone
}

func (s *Server) dispatchHTTP(r *http.Request, header http.Header, m *message) *heldReply {
	// Even a stateless server files requests under this header, so one caller
	// could occupy the ids of another.
	r.Header.Del(server.HeaderKeySessionID)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(m.raw)), int64(len(m.raw))
	held := &heldReply{header: header, status: http.StatusOK}
	if m.Method.name == mcp.MethodSubscriptionsListen {
		s.streamable.ServeHTTP(heldStream{held}, r)
	} else {
		s.streamable.ServeHTTP(held, r)
	}
	return held
}

// heldReply keeps the library's reply back until the call is audited. It cannot
// flush, so the library answers in plain JSON.
type heldReply struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (h *heldReply) Header() http.Header            { return h.header }
func (h *heldReply) WriteHeader(status int)         { h.status = status }
func (h *heldReply) Write(data []byte) (int, error) { return h.body.Write(data) }

// heldStream serves the one method whose reply must be an event stream. There
// is nothing to subscribe to, so that stream ends at once.
type heldStream struct{ *heldReply }

func (heldStream) Flush() {}

func refuseHTTP(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": text}) // fails only when the client has gone
}
