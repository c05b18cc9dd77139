package config

import "warehouse-mcp/pkg/internal/yamldoc"

// ReadMask reads a mask in another kind of file, such as a policy test, and adds its mistakes to r.
func ReadMask(r *yamldoc.Reader, n *yamldoc.Node) Mask {
	l := &loader{Reader: *r}
	mask := l.mask(n)
	r.Mistakes = l.Mistakes
	return mask
}
