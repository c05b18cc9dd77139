package policy

import "slices"

// A view's internal columns hold what a metric query needs and the role may not read, such as the raw
// values that it only counts. Their names start with dialect.ReservedPrefix.

// WithInternalColumns returns the view with those that a text names. That must be SQL which
// the gateway wrote, and which reads no whole row of the view.
func (v *View) WithInternalColumns(named func(column string) bool) *View {
	wider := *v
	wider.outputs = slices.Clip(v.outputs)
	for _, o := range v.internal {
		if named(o.name) {
			wider.outputs = append(wider.outputs, o)
		}
	}
	wider.exposeLookups()
	return &wider
}
