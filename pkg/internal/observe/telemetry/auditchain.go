package telemetry

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// WatchAuditChain exports how long the process's chain is. Kept outside the log, that shows a tail or a whole chain that was cut.
func (m *Metrics) WatchAuditChain(chain string, keyed bool, length func() uint64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name:        "warehouse_mcp_audit_chain_length",
		Help:        "The seq of the last line that this process wrote to the audit log.",
		ConstLabels: prometheus.Labels{"chain": chain, "keyed": strconv.FormatBool(keyed)},
	}, func() float64 { return float64(length()) }))
}
