package ratelimit

import (
	"net/http"
	"strconv"

	"github.com/redis/go-redis/v9"

	"warehouse-mcp/pkg/internal/limits/redislink"
)

// slideScript is httprate's sliding window as one step on Redis's clock. As a
// counter behind httprate it would take two round trips under a mutex, and
// replicas could pass between them.
var slideScript = redis.NewScript(`
local limit, window = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local saved = redis.call('HMGET', KEYS[1], 'start', 'current', 'previous')
local start, current, previous = tonumber(saved[1]) or now, tonumber(saved[2]) or 0, tonumber(saved[3]) or 0
while now - start >= window do
  start, current, previous = start + window, 0, current
end
local weight = 1 - math.max(now - start, 0) / window
local remaining = limit - current - math.floor(previous * weight + 0.5) - 1
if remaining >= 0 then
  redis.call('HSET', KEYS[1], 'start', start, 'current', current + 1, 'previous', previous)
  redis.call('PEXPIRE', KEYS[1], 2 * window)
end
return {remaining, math.floor((start + window) / 1000)}`)

// askRedis counts a request among those of all replicas, and sets the same
// headers as httprate.
func askRedis(link *redislink.Link, header http.Header, name string, perMinute int) (allowed, answered bool) {
	reply, ok := link.Run(slideScript, "rate:"+name, perMinute, window.Milliseconds())
	if !ok {
		return false, false
	}
	remaining, reset := reply[0], reply[1]
	header.Set("X-RateLimit-Limit", strconv.Itoa(perMinute))
	header.Set("X-RateLimit-Remaining", strconv.FormatInt(max(remaining, 0), 10))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(reset, 10))
	if remaining < 0 {
		header.Set("Retry-After", strconv.Itoa(int(window.Seconds())))
	}
	return remaining >= 0, true
}
