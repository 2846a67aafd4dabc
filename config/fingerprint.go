package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/hcltext"
)

// public writes v as HCL, unless it is sensitive or has served as a credential.
func (l *loader) public(v expr.Value) (string, bool) {
	text := string(v.AppendJSON(nil))
	return hcltext.EscapeMarkers(text), !v.Sensitive() && l.secrets.Scrub(text) == text
}

// fingerprint ignores layout, comments, file names and the order of
// arguments and top-level blocks.
func (l *loader) fingerprint() string {
	parts := l.spellBlocks(l.folder)
	for call, digest := range l.moduleDigests() {
		parts = append(parts, call+" "+digest)
	}
	for name, p := range l.copies.used {
		parts = append(parts, fmt.Sprintf("copy %q %s", name, p.hash))
	}
	for name, value := range l.env.Vars {
		if text, ok := l.public(value); ok {
			parts = append(parts, fmt.Sprintf("variable %q %q", name, text))
		}
	}
	for _, text := range l.publicFiles() {
		parts = append(parts, fmt.Sprintf("file %q", text))
	}
	return digestOf(parts)
}

// parts is fingerprint by the piece, so that two loads can be compared though they were given different values.
func (l *loader) parts() map[string]string {
	parts := l.moduleDigests()
	parts["blocks"], parts["files"] = digestOf(l.spellBlocks(l.folder)), digestOf(l.publicFiles())
	for name, p := range l.copies.used {
		parts[digestOf([]string{fmt.Sprintf("copy %q", name)})] = p.hash
	}
	for name, value := range l.env.Vars {
		switch text, isPublic := l.public(value); {
		case !value.WhollyKnown():
		case isPublic:
			parts["var."+name] = digestOf([]string{text})
		default:
			parts["var."+name] = "secret"
		}
	}
	return parts
}

// moduleDigests has a digest of the folder that each module block calls, by the block's address.
func (l *loader) moduleDigests() map[string]string {
	byCall, byFolder := map[string]string{}, map[*folder]string{}
	for _, c := range l.allCalls {
		if byFolder[c.folder] == "" {
			byFolder[c.folder] = digestOf(l.spellBlocks(c.folder))
		}
		byCall[c.node().String()] = byFolder[c.folder]
	}
	return byCall
}

// publicFiles are the texts that file() and templatefile() have read, but for those with a secret.
// A file's name may be secret, and differ by machine, so files are told apart by their text alone.
func (l *loader) publicFiles() (texts []string) {
	for _, text := range l.cache.texts {
		if l.secrets.Scrub(text) == text {
			texts = append(texts, strings.ReplaceAll(text, "\r\n", "\n"))
		}
	}
	return texts
}

func (l *loader) spellBlocks(f *folder) (parts []string) {
	for _, blocks := range f.blocks {
		for _, b := range blocks {
			parts = append(parts, string(l.appendBlock(nil, b)))
		}
	}
	return parts
}

func digestOf(parts []string) string {
	slices.Sort(parts)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

func (l *loader) appendBlock(out []byte, b *hclsyntax.Block) []byte {
	out = fmt.Appendf(out, "%s%q{", b.Type, b.Labels)
	for _, name := range slices.Sorted(maps.Keys(b.Body.Attributes)) {
		out = l.appendExpression(append(append(out, name...), '='), b.Body.Attributes[name].Expr)
	}
	for _, nested := range b.Body.Blocks {
		out = l.appendBlock(out, nested)
	}
	return append(out, '}')
}

func (l *loader) appendExpression(out []byte, x hclsyntax.Expression) []byte {
	text := l.source(x.Range())
	// Most arguments are plain text, and lexing them again is slow.
	if template, ok := x.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() && strings.HasPrefix(text, `"`) {
		return strconv.AppendQuote(out, text)
	}
	tokens, _ := hclsyntax.LexExpression([]byte(text+"\n"), "", hcl.InitialPos) // it has parsed before
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComma {
			out = strconv.AppendQuote(out, string(token.Bytes))
		}
	}
	return out
}
