package saved

import "slices"

// OnlyComparesArguments reports whether each placeholder is just compared with a column, so that nothing is computed from one.
func (p *Plan) OnlyComparesArguments() bool {
	return !slices.ContainsFunc(p.sites, func(s *site) bool { return s.comparison == nil && !s.countsRows })
}
