package telemetry

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"warehouse-mcp/pkg/config"
)

// keyExpiry is by role, since there may be 100,000 keys, and their names are those of customers.
var keyExpiry = prometheus.NewDesc("warehouse_mcp_key_expiry_timestamp_seconds",
	"When the next key of the role expires. Keys that have expired do not count.", []string{"role"}, nil)

// WatchKeys sets the keys that are in force, in place of any earlier ones.
func (m *Metrics) WatchKeys(keys []config.Key) { m.keys.inForce.Store(&keys) }

type keyCollector struct{ inForce atomic.Pointer[[]config.Key] }

func (c *keyCollector) Describe(out chan<- *prometheus.Desc) { out <- keyExpiry }

func (c *keyCollector) Collect(out chan<- prometheus.Metric) {
	keys := c.inForce.Load()
	if keys == nil {
		return
	}
	next, now := map[string]time.Time{}, time.Now()
	for _, key := range *keys {
		if earliest, found := next[key.Role]; key.Expires.After(now) && (!found || key.Expires.Before(earliest)) {
			next[key.Role] = key.Expires
		}
	}
	for role, expires := range next {
		out <- prometheus.MustNewConstMetric(keyExpiry, prometheus.GaugeValue, float64(expires.Unix()), role)
	}
}
