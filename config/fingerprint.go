package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
)

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// public spells v as HCL, unless it is sensitive or has served as a credential.
func (l *loader) public(v expr.Value) (string, bool) {
	text := string(v.AppendJSON(nil))
	return templateEscaper.Replace(text), !v.Sensitive() && l.secrets.Scrub(text) == text
}

func (l *loader) savedInputs() map[string]string {
	inputs := map[string]string{}
	for name, value := range l.inputs {
		if text, ok := l.public(value); ok {
			inputs[name] = text
		}
	}
	return inputs
}

// fingerprint ignores layout, comments, file names and the order of blocks.
func (l *loader) fingerprint() string {
	var parts []string
	for _, blocks := range l.blocks {
		for _, b := range blocks {
			tokens, _ := hclsyntax.LexConfig([]byte(l.source(b.Range())), "", hcl.InitialPos) // it has parsed before
			var words []string
			for _, token := range tokens {
				if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComma {
					words = append(words, string(token.Bytes))
				}
			}
			parts = append(parts, fmt.Sprintf("block %q", words))
		}
	}
	for name, value := range l.env.Vars {
		if text, ok := l.public(value); ok {
			parts = append(parts, fmt.Sprintf("variable %q %q", name, text))
		}
	}
	for _, text := range l.cache.texts {
		if l.secrets.Scrub(text) == text {
			parts = append(parts, fmt.Sprintf("file %q", strings.ReplaceAll(text, "\r\n", "\n")))
		}
	}
	slices.Sort(parts)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}
