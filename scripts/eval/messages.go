package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	apiVersion    = "2023-06-01"
	maxTries      = 6
	maxPause      = 2 * time.Minute
	maxReplyBytes = 16 << 20
)

// messagesAPI is a model behind Anthropic's Messages API.
type messagesAPI struct {
	baseURL, key, model string
	maxTokens           int
}

type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    string    `json:"system"`
	Tools     []tool    `json:"tools"`
	Messages  []message `json:"messages"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// message keeps its content as JSON, since a model's blocks must go back to it unchanged.
type message struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

// block is the part of a content block that the runner reads or writes.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

func userMessage(blocks ...block) message {
	content, _ := json.Marshal(blocks) // these hold only strings
	return message{Role: "user", Content: content}
}

type response struct {
	Content    json.RawMessage `json:"content"`
	StopReason string          `json:"stop_reason"`
	Usage      usage           `json:"usage"`

	blocks []block
	// elapsed leaves out the tries that failed.
	elapsed time.Duration
}

// usage has no cached tokens, since the runner asks for no caching.
type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

func (u *usage) add(more usage) { u.Input, u.Output = u.Input+more.Input, u.Output+more.Output }

var apiClient = &http.Client{
	Timeout: 10 * time.Minute,
	// A redirect would take the key's header along to another host.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send asks for the next reply, and tries again while the API is busy.
func (m messagesAPI) send(ctx context.Context, r request) (*response, error) {
	r.Model, r.MaxTokens = m.model, m.maxTokens
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		start := time.Now()
		status, header, text, err := m.post(ctx, body)
		switch busy := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError; {
		case err != nil:
			return nil, err
		case status == http.StatusOK:
			return decodeResponse(text, time.Since(start))
		case !busy || try == maxTries:
			return nil, fmt.Errorf("the API answered %d: %.300q", status, strings.ReplaceAll(string(text), m.key, "[key]"))
		}
		pause := time.Second << try
		if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
			pause = min(time.Duration(seconds)*time.Second, maxPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m messagesAPI) post(ctx context.Context, body []byte) (status int, header http.Header, text []byte, err error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(m.baseURL, "/")+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Api-Key", m.key)
	r.Header.Set("Anthropic-Version", apiVersion)
	reply, err := apiClient.Do(r)
	if err != nil {
		return 0, nil, nil, err
	}
	defer reply.Body.Close()
	text, err = io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	return reply.StatusCode, reply.Header, text, err
}

func decodeResponse(text []byte, elapsed time.Duration) (*response, error) {
	r := &response{elapsed: elapsed}
	if json.Unmarshal(text, r) != nil || json.Unmarshal(r.Content, &r.blocks) != nil {
		return nil, fmt.Errorf("the API's reply is not a message: %.100q", text)
	}
	return r, nil
}
