package semantic

import (
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/suggest"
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
	followed []hop
}

type hop struct{ dataset, reference string }

// Routes lists the routes from a dataset, shortest first, and reports whether
// its bounds left any out.
func Routes(access *policy.Access, from *policy.Grant) (routes []Route, cut bool) {
	queue := []Route{{End: from}}
	for i := 0; i < len(queue); i++ {
		route := queue[i]
		for _, reference := range route.End.References {
			step := hop{route.End.Name, reference.Name}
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

// pathHint ends the message about a path that led as far as end, where it has
// no column name.
func (p *Plan) pathHint(path string, end *policy.Grant, name string) string {
	walked := strings.TrimSuffix(path, name)
	if walked == "" && p.metric(name) != nil {
		return "; that is a metric, so give it in metrics"
	}
	routes, _ := Routes(p.model.Access, end)
	var choices []string
	for _, column := range end.Columns {
		choices = append(choices, column.Name)
	}
	if walked == "" {
		choices = append(choices, p.metricNames()...) // a filter may name one
	}
	for _, route := range routes {
		if strings.HasSuffix("."+route.Path, "."+name) {
			return fmt.Sprintf("; that is a reference, so add one of its columns, as in %q", walked+route.Path+"."+route.End.Columns[0].Name)
		}
		for _, column := range route.End.Columns {
			choices = append(choices, route.Path+"."+column.Name)
		}
	}
	// A path often lacks its first hops, so each choice is also tried by its tail.
	tails := make([]string, len(choices))
	for i, choice := range choices {
		parts := strings.Split(choice, ".")
		tails[i] = strings.Join(parts[max(0, len(parts)-1-strings.Count(name, ".")):], ".")
	}
	spellings := slices.Concat(choices, tails)
	if nearest, ok := suggest.Nearest(name, spellings); ok {
		return fmt.Sprintf("; did you mean %q?", walked+choices[slices.Index(spellings, nearest)%len(choices)])
	}
	return "; describe the dataset to see its columns and paths"
}
