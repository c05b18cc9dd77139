package gateway

import (
	"maps"
	"slices"
)

// acquire returns the current snapshot, whose connections stay open until release.
func (g *Gateway) acquire() *snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	snap := g.current.Load()
	if g.refs[snap] > 0 { // after Close there is nothing to keep open
		g.refs[snap]++
	}
	return snap
}

// release drops a reference. The last one closes the snapshot.
func (g *Gateway) release(snap *snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refs[snap] > 1 {
		g.refs[snap]--
	} else if g.refs[snap] == 1 {
		g.closeSnapshot(snap)
	}
}

// register gives a new snapshot its first reference.
func (g *Gateway) register(snap *snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refs[snap] = 1
}

// install makes snap the current snapshot, and takes over the caller's reference.
func (g *Gateway) install(snap *snapshot) {
	var redisUp func() bool
	if snap.config.Server.RedisURLEnv != "" {
		redisUp = snap.redis.Up
	}
	g.metrics.WatchRedis(redisUp)
	g.metrics.WatchKeys(snap.config.Keys)
	snap.service.PutInForce()
	if g.options.HTTP {
		snap.service.Watch()
	}
	if previous := g.current.Swap(snap); previous != nil {
		close(previous.replaced)
		g.release(previous)
	}
}

// closeSnapshot closes what no other snapshot shares with snap. It needs g.mu.
func (g *Gateway) closeSnapshot(snap *snapshot) {
	delete(g.refs, snap)
	if snap.service != nil {
		snap.service.Close()
	}
	others := slices.Collect(maps.Keys(g.refs))
	for name, warehouse := range snap.warehouses {
		if !slices.ContainsFunc(others, func(other *snapshot) bool { return other.warehouses[name] == warehouse }) {
			g.closing.Go(warehouse.Backend.Close)
		}
	}
	if snap.redis != nil && !slices.ContainsFunc(others, func(other *snapshot) bool { return other.redis == snap.redis }) {
		g.closing.Go(snap.redis.Close)
	}
}

// closeSnapshots returns once every connection is closed.
func (g *Gateway) closeSnapshots() {
	g.mu.Lock()
	for snap := range g.refs {
		g.closeSnapshot(snap)
	}
	g.mu.Unlock()
	g.closing.Wait()
}
