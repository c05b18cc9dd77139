package query

import (
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/observe/telemetry"
)

const healthPingTimeout = 2 * time.Second

// Connections reports each connection's state. One that is in use is judged by
// its latest call, since a ping would have to queue behind the others.
func (s *Service) Connections() []telemetry.ConnectionState {
	states := make([]telemetry.ConnectionState, len(s.options.Config.Connections))
	var pings sync.WaitGroup
	for i, connection := range s.options.Config.Connections {
		w := s.warehouses[connection.Name]
		pings.Go(func() {
			pool := w.Backend.Pool()
			if w.catalog.Load() == nil {
				s.startProbe(w, nil)
			} else if pool.InUse == 0 {
				w.up.Store(ping(s.lifetime, w.Backend, healthPingTimeout) == nil)
			}
			up := w.up.Load() && w.catalog.Load() != nil
			states[i] = telemetry.ConnectionState{Name: w.name, Up: up, InUse: pool.InUse, Open: pool.Open, Max: pool.Max}
		})
	}
	pings.Wait()
	return states
}
