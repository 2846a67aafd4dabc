package discover

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const inBody = "body"

var (
	positionNames = vocabularyOf("cursor bookmark continuation continuationtoken pagetoken nextpagetoken nexttoken nextcursor startcursor skiptoken")
	// Members that hold a request's paging, as in GraphQL's variables.
	pagingHolders = vocabularyOf("variables paging pagination page params options input")
)

// A bodyField is a plain member of a body, at its top or within one of pagingHolders.
type bodyField struct {
	*tree.Node
	holder *tree.Node
	param  string // as pagination names it
}

func (b *body) fields() (fields []bodyField) {
	var add func(holder *tree.Node, prefix string)
	add = func(holder *tree.Node, prefix string) {
		for i := range holder.Members {
			switch member := &holder.Members[i]; {
			case holder.Kind != tree.Object:
			case member.Kind == tree.Scalar:
				fields = append(fields, bodyField{member, holder, prefix + member.Name})
			case pagingHolders.names(member.Name):
				add(member, prefix+member.Name+".")
			}
		}
	}
	add(&b.Value, "")
	return fields
}

func (f bodyField) isToken() bool { return positionNames.names(f.Name) || f.param == "variables.after" }

// rewind takes out the token of a request that was copied from a later page, and returns its name.
func (b *body) rewind() (param string) {
	for _, f := range b.fields() {
		if f.isToken() && f.Value.Kind == schema.Text && f.Value.Text != "" && f.Value.Text != "*" {
			name := f.Name
			f.holder.Members = slices.DeleteFunc(f.holder.Members, func(m tree.Node) bool { return m.Name == name })
			return f.param
		}
	}
	return ""
}

// number returns the field with one of the names that holds a whole number.
func (b *body) number(names vocabulary) (param string, value int) {
	for _, f := range b.fields() {
		if value, err := strconv.Atoi(f.Value.Text); err == nil && names.names(f.Name) {
			return f.param, value
		}
	}
	return "", 0
}

// guessInBody returns the ways in which the request's body may carry the paging. They are tried before the query.
func (s *pagingSearch) guessInBody(ctx context.Context) (guesses []guess) {
	b := s.request.body
	if b == nil || b.Value.Kind != tree.Object {
		return nil
	}
	add := func(p providers.Pagination, evident bool) {
		p.In, p.StopWhen = inBody, s.says.stop
		guesses = append(guesses, guess{url: s.request.url.String(), pagination: &p, evident: evident})
	}
	sizeParam, size := b.number(sizeNames)
	offset := providers.Pagination{Kind: "offset", SizeParam: cmp.Or(sizeParam, "limit"), Size: max(1, cmp.Or(size, s.says.count))}
	if total, records, _ := s.says.number(totalNames); records > s.says.count {
		offset.Path = total.path
	}
	for _, g := range s.says.hinted {
		if g.pagination.Kind != "token" {
			continue
		}
		p := *g.pagination
		p.Param = b.tokenParam(p.Param)
		isTried := func(other guess) bool { return other.pagination.Param == p.Param && other.pagination.Path == p.Path }
		if len(guesses) < mostHints/2 && !slices.ContainsFunc(guesses, isTried) {
			add(p, g.evident)
		}
	}
	offset.Param, _ = b.number(append(vocabularyOf("from"), offsetNames...))
	if offset.Param != "" {
		add(offset, true)
	} else if param, typed := b.number(pageNames); param != "" {
		add(providers.Pagination{Kind: "page", Param: param, Start: s.firstPageNumber(ctx, param, typed)}, true)
	} else if s.says.more || s.says.likely || size == s.says.count {
		for _, param := range []string{"offset", "skip", "from"} {
			offset.Param = param
			add(offset, false)
		}
		add(providers.Pagination{Kind: "page", Param: "page", Start: s.firstPageNumber(ctx, "page", 1)}, false)
	}
	return guesses
}

// tokenParam is where the body takes a token that a query would take as guessed.
func (b *body) tokenParam(guessed string) string {
	fields := b.fields()
	if i := slices.IndexFunc(fields, bodyField.isToken); i >= 0 {
		return fields[i].param
	}
	// A GraphQL query declares its variables.
	if query, _ := memberOf(b.Value, "query"); strings.Contains(query.Value.Text, "$"+guessed) {
		return "variables." + guessed
	}
	return guessed
}

// firstPageNumber is 0 if that page has other records than page 1. Counting from 1 would skip them.
func (s *pagingSearch) firstPageNumber(ctx context.Context, param string, typed int) int {
	page := func(number int) []string {
		records, _ := s.onePage(ctx, guess{url: s.request.url.String(), pagination: &providers.Pagination{Kind: "page", In: inBody, Param: param, Start: number}})
		return records
	}
	if typed == 0 {
		return 0
	}
	if zero := page(0); len(zero) > 0 && !mostlyIn(zero, page(1)) {
		return 0
	}
	return 1
}
