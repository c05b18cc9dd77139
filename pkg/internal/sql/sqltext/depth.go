package sqltext

// Depth is the deepest nesting of parentheses, brackets and braces.
func (s Syntax) Depth(sql string) int {
	depth, deepest := 0, 0
	for t := range s.Tokens(sql) {
		if t.Kind != Symbol {
			continue
		}
		switch t.Text {
		case "(", "[", "{":
			depth++
			deepest = max(deepest, depth)
		case ")", "]", "}":
			depth = max(depth-1, 0)
		}
	}
	return deepest
}
