package sqlite

import (
	"slices"

	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/internal/sqltext"
)

// SQLite keeps a table's constraints and collations only as the text of its
// CREATE TABLE, which is taken apart here.

// phrase is a run of a statement's tokens.
type phrase struct {
	source string
	tokens []sqltext.Token
}

func parsePhrase(sql string) phrase { return phrase{sql, dialect.Tokens(sql)} }

func (p phrase) slice(from, to int) phrase { return phrase{p.source, p.tokens[from:to]} }

// String is the phrase as it was written.
func (p phrase) String() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.source[p.tokens[0].Start:p.tokens[len(p.tokens)-1].End]
}

// find is the position of a keyword or symbol, or -1.
func (p phrase) find(text string) int {
	return slices.IndexFunc(p.tokens, func(t sqltext.Token) bool { return t.Is(text) })
}

func (p phrase) is(at int, texts ...string) bool {
	return at >= 0 && at < len(p.tokens) && slices.ContainsFunc(texts, p.tokens[at].Is)
}

// name reads the name at a position, where SQLite also takes a string for one.
func (p phrase) name(at int) string {
	if p.tokens[at].Kind == sqltext.Word {
		return p.slice(at, at+1).String()
	}
	name, _ := ddl.Identifier(p.tokens[at])
	return name
}

// cut splits p before each position outside parentheses at which starts holds.
func (p phrase) cut(starts func(at int) bool) []phrase {
	var pieces []phrase
	from, depth := 0, 0
	for at, t := range p.tokens {
		if depth == 0 && at > 0 && starts(at) {
			pieces, from = append(pieces, p.slice(from, at)), at
		}
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
	}
	return append(pieces, p.slice(from, len(p.tokens)))
}

// list gives the items in p's first parentheses, and what follows those.
func (p phrase) list() (items []phrase, rest phrase) {
	open := p.find("(")
	if open < 0 {
		return nil, rest
	}
	group := p.slice(open, len(p.tokens)).cut(func(int) bool { return true })[0]
	inside := group.slice(1, len(group.tokens)-1)
	items = inside.cut(func(at int) bool { return inside.is(at-1, ",") })
	for i, item := range items[:len(items)-1] {
		items[i] = item.slice(0, len(item.tokens)-1)
	}
	return items, p.slice(open+len(group.tokens), len(p.tokens))
}

// keywordAt is where a constraint begins, after its name if it has one.
func (p phrase) keywordAt() int {
	if p.is(0, "CONSTRAINT") && len(p.tokens) > 2 {
		return 2
	}
	return 0
}

// isConstraint reports whether p is a constraint that begins with one of keywords.
func (p phrase) isConstraint(keywords ...string) bool { return p.is(p.keywordAt(), keywords...) }

// definition is a CREATE TABLE statement.
type definition struct {
	columns     []columnDefinition
	constraints []phrase
	options     phrase // WITHOUT ROWID, STRICT
}

type columnDefinition struct {
	phrase
	typeName    string
	constraints []phrase
}

func parseDefinition(sql string) definition {
	items, options := parsePhrase(sql).list()
	table := definition{options: options}
	for _, item := range items {
		if item.is(0, "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN") {
			// The comma between a table's constraints is optional.
			table.constraints = append(table.constraints, item.cut(func(at int) bool {
				return item.is(at, "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN") && !item.is(at-2, "CONSTRAINT")
			})...)
			continue
		}
		pieces := item.cut(item.beginsColumnConstraint)
		head := pieces[0]
		table.columns = append(table.columns, columnDefinition{item, head.slice(1, len(head.tokens)).String(), pieces[1:]})
	}
	return table
}

func (p phrase) beginsColumnConstraint(at int) bool {
	switch {
	case p.is(at-2, "CONSTRAINT"), p.is(at-1, "SET", "DEFAULT", "NOT", "ALWAYS") && p.is(at, "NULL", "DEFAULT", "AS"):
		return false
	case p.is(at, "NOT"):
		return p.is(at+1, "NULL")
	}
	return p.is(at, "CONSTRAINT", "PRIMARY", "NULL", "UNIQUE", "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS")
}
