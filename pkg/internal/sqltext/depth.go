package sqltext

// Depth is the deepest nesting of parentheses, brackets and braces.
func (s Syntax) Depth(sql string) int {
	depth, deepest := 0, 0
	for t := range s.tokens(sql) {
		if t.kind != symbol {
			continue
		}
		switch t.text {
		case "(", "[", "{":
			depth++
			deepest = max(deepest, depth)
		case ")", "]", "}":
			depth = max(depth-1, 0)
		}
	}
	return deepest
}
