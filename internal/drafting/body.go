package drafting

import (
	"strings"

	"github.com/decant/decant/internal/tree"
)

// Body is a body block. Its Value has Members, and its texts may hold what Variable returns.
type Body struct {
	Kind        string // "json", "form", "xml" or "text"
	ContentType string // unless it is the usual one
	Value       tree.Node
}

// variableMark is in no body.
const variableMark = "\x00"

// Variable stands for an environment variable within a text of a Body.
func Variable(name string) string { return variableMark + name + variableMark }

// Pieces splits a text of a Body. Every second piece is the name of a variable.
func Pieces(text string) []string { return strings.Split(text, variableMark) }
