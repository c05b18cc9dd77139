package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// maxInlinedNodes bounds the copies, since CTEs that each read the one before twice double at every step.
const maxInlinedNodes = 20_000

// inlineCTEs gives an outline in which each use of a plain CTE of the outermost query is a subquery in FROM. That is
// the most that a planner can do with a CTE: one that it computes apart lets less in. A dataset in a CTE's body then
// has a decision for each use, and gets what all of them allow.
func inlineCTEs(outline *dialect.Select, tables []dialect.TableRef) *dialect.Select {
	in := inliner{cteAt: map[int]string{}, bodies: map[string]*dialect.Select{}}
	for _, body := range outline.CTEsAndBranches {
		if body.CTEName != "" && !body.Incomplete && !body.EndsInBarrier {
			in.bodies[body.CTEName] = body
		}
	}
	if len(in.bodies) == 0 {
		return outline
	}
	in.keepCertainNames(outline, tables)
	if inlined := in.query(outline); in.nodes <= maxInlinedNodes {
		return inlined
	}
	return outline
}

type inliner struct {
	// cteAt gives the CTE that a source names, by its NameOffset.
	cteAt  map[int]string
	bodies map[string]*dialect.Select
	nodes  int
}

// keepCertainNames leaves a CTE alone if another has its name, or if it has a use that the outline does not show.
func (in *inliner) keepCertainNames(outline *dialect.Select, tables []dialect.TableRef) {
	var offsets []int
	eachQuery(outline, func(s *dialect.Select) {
		if body := in.bodies[s.CTEName]; body != s {
			delete(in.bodies, s.CTEName)
		}
		for _, source := range s.Sources {
			offsets = append(offsets, source.NameOffset)
		}
	})
	slices.Sort(offsets)
	used := map[string]bool{}
	for _, table := range tables {
		if !table.CTE {
			continue
		}
		name := table.Path[len(table.Path)-1]
		at, _ := slices.BinarySearch(offsets, table.Span.Start)
		if at < len(offsets) && offsets[at] < table.Span.End && len(table.Path) == 1 {
			in.cteAt[offsets[at]], used[name] = name, true
		} else {
			delete(in.bodies, name)
		}
	}
	for name := range in.bodies {
		if !used[name] {
			delete(in.bodies, name)
		}
	}
}

func (in *inliner) query(s *dialect.Select) *dialect.Select {
	if s == nil {
		return nil
	}
	if in.nodes += 1 + len(s.Sources); in.nodes > maxInlinedNodes {
		return nil
	}
	inlined := *s
	inlined.Sources, inlined.CTEsAndBranches = slices.Clone(s.Sources), nil
	for i, source := range s.Sources {
		if body := in.bodies[in.cteAt[source.NameOffset]]; body != nil {
			source.Query = body
		}
		inlined.Sources[i].Query = in.query(source.Query)
	}
	for _, inner := range s.CTEsAndBranches {
		if in.bodies[inner.CTEName] == nil {
			inlined.CTEsAndBranches = append(inlined.CTEsAndBranches, in.query(inner))
		}
	}
	inlined.Where, inlined.Having, inlined.On, inlined.Outputs = in.exprs(s.Where), in.exprs(s.Having), in.exprs(s.On), in.exprs(s.Outputs)
	return &inlined
}

func (in *inliner) exprs(exprs []dialect.Expr) []dialect.Expr {
	if in.nodes += len(exprs); in.nodes > maxInlinedNodes {
		return nil
	}
	inlined := slices.Clone(exprs)
	for i, e := range exprs {
		inlined[i].Args, inlined[i].Query = in.exprs(e.Args), in.query(e.Query)
	}
	return inlined
}
