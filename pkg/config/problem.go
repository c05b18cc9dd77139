package config

import (
	"fmt"
	"strings"
)

// Position is a place in a configuration file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one mistake in a configuration.
type Problem struct {
	At      Position
	Message string
}

// Problems is an error that lists mistakes, one on each line.
type Problems []Problem

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.At.String() + ": " + problem.Message
	}
	return strings.Join(lines, "\n")
}
