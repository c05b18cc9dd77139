package semantic

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/policy"
)

const (
	// maxRouteHops and maxRoutes bound what is offered, not what may be asked for.
	maxRouteHops = 4
	maxRoutes    = 50
)

// Route is a chain of references that a role can follow.
type Route struct {
	// Path holds the references' names, with dots between them.
	Path string
	End  *policy.Grant
	// followed keeps a route from going round a cycle twice.
	followed []routeStep
}

type routeStep struct{ dataset, reference string }

// Routes lists the routes from a dataset, shortest first, and reports whether
// its bounds left any out.
func Routes(access *policy.Access, from *policy.Grant) (routes []Route, cut bool) {
	queue := []Route{{End: from}}
	for i := 0; i < len(queue); i++ {
		route := queue[i]
		for _, reference := range route.End.References {
			step := routeStep{route.End.Name, reference.Name}
			if slices.Contains(route.followed, step) {
				continue
			}
			if len(route.followed) == maxRouteHops || len(queue) > maxRoutes {
				return queue[1:], true
			}
			queue = append(queue, Route{
				Path:     strings.TrimPrefix(route.Path+"."+reference.Name, "."),
				End:      access.Dataset(reference.Dataset),
				followed: append(slices.Clone(route.followed), step),
			})
		}
	}
	return queue[1:], false
}
