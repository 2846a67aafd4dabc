package config

import (
	"cmp"
	"strings"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/hcltext"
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
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = envCall(pieces[i])
	}
	return hcltext.Template(pieces...)
}

func memberLine(member tree.Node) string {
	return hcltext.Key(member.Name) + " = " + valueExpression(member) + "\n"
}
