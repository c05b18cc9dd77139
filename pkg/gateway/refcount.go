package gateway

import (
	"maps"
	"slices"
)

// hold returns the current generation, whose connections stay open until release.
func (g *Gateway) hold() *generation {
	g.mu.Lock()
	defer g.mu.Unlock()
	gen := g.current.Load()
	if g.holders[gen] > 0 { // none is held after Close
		g.holders[gen]++
	}
	return gen
}

func (g *Gateway) release(gen *generation) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders[gen] > 1 {
		g.holders[gen]--
	} else if g.holders[gen] == 1 {
		g.retire(gen)
	}
}

// adopt gives a new generation its first holder.
func (g *Gateway) adopt(gen *generation) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holders[gen] = 1
}

// install makes gen the current generation, and takes over the caller's hold.
func (g *Gateway) install(gen *generation) {
	var redisUp func() bool
	if gen.config.Server.RedisURLEnv != "" {
		redisUp = gen.redis.Up
	}
	g.metrics.WatchRedis(redisUp)
	if previous := g.current.Swap(gen); previous != nil {
		close(previous.replaced)
		g.release(previous)
	}
}

// retire closes what no other generation shares with gen. It needs g.mu.
func (g *Gateway) retire(gen *generation) {
	delete(g.holders, gen)
	if gen.service != nil {
		gen.service.Close()
	}
	others := slices.Collect(maps.Keys(g.holders))
	for name, warehouse := range gen.warehouses {
		if !slices.ContainsFunc(others, func(other *generation) bool { return other.warehouses[name] == warehouse }) {
			g.closing.Go(warehouse.Backend.Close)
		}
	}
	if gen.redis != nil && !slices.ContainsFunc(others, func(other *generation) bool { return other.redis == gen.redis }) {
		g.closing.Go(gen.redis.Close)
	}
}

// retireAll returns once every connection is closed.
func (g *Gateway) retireAll() {
	g.mu.Lock()
	for gen := range g.holders {
		g.retire(gen)
	}
	g.mu.Unlock()
	g.closing.Wait()
}
