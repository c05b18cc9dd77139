package policy

// addLookups gives a view what a metric filter needs to look a value up.
func (b *binding) addLookups(_ *View, _ *relation) {}
