package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/query"
)

const jsonType = "application/json"

// pieces holds the buffers in which replies are rendered.
var pieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// ServeHTTP answers one POST of stateless streamable HTTP. The request must have
// an auth.Request in its context, and a body whose Cost has been reserved.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from := auth.RequestFrom(r.Context())
	if from.Caller == nil {
		refuseHTTP(w, http.StatusUnauthorized, "the request has no caller")
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		refuseHTTP(w, http.StatusBadRequest, "the request body did not arrive whole")
		return
	}

	m := readMessage(body)
	m.header = r.Header
	if m.isNotification() {
		// Stateless calls share one session in the library, where a notification
		// could cancel another caller's request. None has any other effect.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if m.toolCall != nil && !m.toolCall.matchesHeaders(r.Header) {
		m.toolCall = nil // the library says which header is wrong
	}
	w.Header().Set("Content-Type", jsonType)
	call := query.Call{Caller: from.Caller, RequestID: from.ID, ClientIP: from.ClientIP}
	ctx, delivery := query.WithDelivery(r.Context())
	defer delivery.Done()
	reply := s.answer(ctx, call, m, func(ctx context.Context) response {
		return s.askMCPGoOverHTTP(r.WithContext(ctx), w.Header(), m)
	})
	delivery.Holds(reply.held())
	size := reply.size()
	w.Header().Set("Content-Length", strconv.Itoa(size))
	w.WriteHeader(reply.status)
	piece := pieces.Get().(*[pieceBytes]byte)
	defer pieces.Put(piece)
	if last, err := reply.writeAllButLast(w, piece[:0]); err == nil {
		// A client that has the whole reply must find its slot free.
		delivery.Done()
		_, _ = w.Write(last) // fails only when the client has gone
	}
}

func (s *Server) askMCPGoOverHTTP(r *http.Request, replyHeader http.Header, m *message) response {
	// Even a stateless server tracks requests by this header, so one caller
	// could occupy the ids of another.
	r.Header.Del(server.HeaderKeySessionID)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(m.raw)), int64(len(m.raw))
	buffer := &bufferedReply{header: replyHeader, status: http.StatusOK}
	if m.Method.name == mcp.MethodSubscriptionsListen {
		s.libraryHTTP.ServeHTTP(bufferedStream{buffer}, r)
	} else {
		s.libraryHTTP.ServeHTTP(buffer, r)
	}
	return response{status: buffer.status, body: buffer.body.Bytes()}
}

// bufferedReply keeps the library's reply back until the call is audited. It cannot
// flush, so the library answers in plain JSON.
type bufferedReply struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (b *bufferedReply) Header() http.Header            { return b.header }
func (b *bufferedReply) WriteHeader(status int)         { b.status = status }
func (b *bufferedReply) Write(data []byte) (int, error) { return b.body.Write(data) }

// bufferedStream serves the one method whose reply must be an event stream. There
// is nothing to subscribe to, so that stream ends at once.
type bufferedStream struct{ *bufferedReply }

func (bufferedStream) Flush() {}

func refuseHTTP(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": text}) // fails only when the client has gone
}
