package telemetry

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

var redisUp = prometheus.NewDesc("warehouse_mcp_redis_up", "1 while limits are shared through Redis, else 0.", nil, nil)

// WatchRedis sets the function that each scrape asks whether Redis is up. With
// nil there is no such metric, so that no alert fires where none is wanted.
func (m *Metrics) WatchRedis(up func() bool) { m.redis.up.Store(&up) }

type redisCollector struct{ up atomic.Pointer[func() bool] }

func (c *redisCollector) Describe(out chan<- *prometheus.Desc) { out <- redisUp }

func (c *redisCollector) Collect(out chan<- prometheus.Metric) {
	up := c.up.Load()
	if up == nil || *up == nil {
		return
	}
	value := 0.0
	if (*up)() {
		value = 1
	}
	out <- prometheus.MustNewConstMetric(redisUp, prometheus.GaugeValue, value)
}
