package auth

import "context"

// Request says who sent a request, and from where.
type Request struct {
	Caller *Caller
	// ID is made by the server, never taken from the client.
	ID       string
	ClientIP string
}

type requestKey struct{}

// WithRequest returns a context that carries an authenticated request.
func WithRequest(ctx context.Context, request Request) context.Context {
	return context.WithValue(ctx, requestKey{}, request)
}

// RequestFrom returns the context's request. Its Caller is nil if there is none.
func RequestFrom(ctx context.Context) Request {
	request, _ := ctx.Value(requestKey{}).(Request)
	return request
}
