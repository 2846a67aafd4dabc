package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

func bodyBlock(body *drafting.Body) string {
	var b draftBody
	b.set(body.Kind, valueExpression(body.Value))
	b.Text("content_type", body.ContentType)
	return "body {\n" + strings.Join(b.arguments, "\n") + "\n}\n"
}

func valueExpression(n tree.Node) string {
	pieces := drafting.Pieces(n.Value.Text)
	isOneVariable := len(pieces) == 3 && pieces[0]+pieces[2] == ""
	switch {
	case n.Kind == tree.Array:
		return "[" + strings.Join(each.Map(n.Members, valueExpression), ", ") + "]"
	case n.Kind == tree.Object && len(n.Members) == 0:
		return "{}"
	case n.Kind == tree.Object:
		return "{\n" + strings.Join(each.Map(n.Members, memberLine), "") + "}"
	case isOneVariable && n.Value.Kind == schema.Number:
		return "tonumber(" + envCall(pieces[1]) + ")"
	case isOneVariable:
		return envCall(pieces[1])
	case n.Value.Kind != schema.Text:
		return cmp.Or(n.Value.Text, "null")
	}
	var template strings.Builder
	for i, piece := range pieces {
		if i%2 == 1 {
			template.WriteString("${" + envCall(piece) + "}")
			continue
		}
		literal := strings.TrimSuffix(stringLiteral(piece)[1:], `"`)
		if rest, endsWithDollar := strings.CutSuffix(literal, "$"); endsWithDollar && i < len(pieces)-1 {
			literal = rest + `\u0024` // or it would escape the reference after it
		}
		template.WriteString(literal)
	}
	return `"` + template.String() + `"`
}

func memberLine(member tree.Node) string {
	name := member.Name
	if !hclsyntax.ValidIdentifier(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
		name = stringLiteral(name)
	}
	return name + " = " + valueExpression(member) + "\n"
}
