package dialect

// MaskTemplates writes the masks that a role can be given.
type MaskTemplates interface{}
