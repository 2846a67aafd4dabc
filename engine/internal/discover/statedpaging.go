package discover

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
)

// usualSize is asked for where a page's size must be given, and the document has no default.
const usualSize = 50

// statedPaging is the parameters that a document has for paging. Those that it lacks have no name.
type statedPaging struct{ page, offset, size, token apidoc.Parameter }

func (e *endpoint) statedPaging() (s statedPaging) {
	for _, p := range e.Query {
		is := func(names vocabulary) bool {
			return names.names(p.Name) && p.Name != "number" || strings.HasSuffix(p.Name, "]") && names.ends(p.Name)
		}
		isNumber := p.Kind == apidoc.Int32 || p.Kind == apidoc.Int64 || p.Kind == apidoc.Decimal || p.Kind == apidoc.Unknown
		switch {
		case is(sizeNames) && s.size.Name == "":
			s.size = p
		case is(pageNames) && s.page.Name == "":
			s.page = p
		case is(offsetNames) && isNumber && s.offset.Name == "":
			s.offset = p
		case tokenWords.ends(p.Name) && !changeWords.within(p.Name) && !creationWords.within(p.Name) && p.Kind != apidoc.Instant && p.Name != "token" && !backWords.within(p.Name):
			s.token = p
		}
	}
	return s
}

// firstValue is what a paging parameter is in the first request.
func firstValue(p apidoc.Parameter) string {
	switch {
	case sizeNames.names(p.Name):
		return strconv.Itoa(sizeOf(p))
	case pageNames.names(p.Name):
		return cmp.Or(firstPageOf(p), "1")
	}
	return cmp.Or(p.Minimum, "0")
}

// firstPageOf is the number that the document gives the first page, or empty.
func firstPageOf(p apidoc.Parameter) string {
	described := ""
	if vocabularyOf("0 zero").within(p.Description) {
		described = "0"
	} else if vocabularyOf("1").within(p.Description) {
		described = "1"
	}
	return cmp.Or(p.Default, p.Minimum, described)
}

func sizeOf(p apidoc.Parameter) int {
	if size, _ := strconv.Atoi(p.Default); size > 0 {
		return size
	}
	if most, _ := strconv.Atoi(p.Maximum); most > 0 {
		return min(most, usualSize)
	}
	return usualSize
}

// A trial is a search for the paging, with what it has to tell if it is the one that counts.
type trial struct {
	*listing
	told *discovery
}

func (e *endpoint) try(ctx context.Context, says *guesser) (trial, error) {
	told := *e.discovery
	told.Draft, told.Notes, told.Warnings = new(*e.Draft), slices.Clone(e.Notes), slices.Clone(e.Warnings)
	told.Draft.Comments = slices.Clone(e.Draft.Comments)
	r, err := e.survey.at(says.url.String())
	if err != nil {
		return trial{}, err
	}
	l, err := told.pageThrough(ctx, r, says)
	return trial{l, &told}, err
}

// findPaging tries the document's ways beside those that the response hints at.
func (e *endpoint) findPaging(ctx context.Context, says *guesser) (*listing, error) {
	find := e.openAPIPaging
	if e.survey.doc.OData > 0 {
		find = e.odataPaging
	}
	found, err := find(ctx, says)
	if err != nil {
		return nil, err
	}
	*e.discovery = *found.told
	return found.listing, nil
}

func (e *endpoint) openAPIPaging(ctx context.Context, says *guesser) (trial, error) {
	stated := e.statedPaging()
	isList := slices.ContainsFunc(says.list.path, tree.Step.Many) || !says.list.notation.Enveloped
	if !isList {
		says.hinted, says.blind = nil, nil
	} else {
		says.addStated(stated)
	}
	found, err := e.try(ctx, says)
	if err != nil || found.isProven() {
		return found, err
	}
	counter := cmp.Or(stated.page.Name, stated.offset.Name)
	isLimited := stated.size.Name != "" && counter == ""
	if stated.size.Name != "" && says.count > 1 {
		var small trial
		small, isLimited = e.trySmallPages(ctx, says, stated)
		if small.listing != nil {
			return small, nil
		}
	}
	told := found.told
	if p := found.pagination; p != nil && p.Kind == "page" && says.count == 0 && firstPageOf(stated.page) == "" {
		told.warnInDraft("there are no records, and the document does not say whether pages count from 0 or from 1; "+
			"if from 0, the first would be skipped, so set start = 0 in the pagination block", nil)
	}
	if found.pagination != nil || len(told.Warnings) > 0 {
		return found, nil
	}
	isOfPaging := func(note string) bool { return strings.HasPrefix(note, "Pagination: ") }
	told.Notes, told.Draft.Comments = slices.DeleteFunc(told.Notes, isOfPaging), slices.DeleteFunc(told.Draft.Comments, isOfPaging)
	switch {
	case !isList:
	case stated.token.Name != "":
		told.warnInDraft("the document pages by "+stated.token.Name+", but the sample showed no value for it, so only the first page would load; add a pagination block", nil)
	case isLimited:
		told.warnInDraft("the API limits its answer by "+stated.size.Name+", but no known way of asking for more worked, so only the first page would load; add a pagination block", nil)
	case counter != "":
		told.noteInDraft("Pagination: none. The document has the parameter " + counter + ", but the API does not page by it.")
	default:
		told.Notes = append(told.Notes, "Pagination: none, in the document or in the sample.")
	}
	return found, nil
}

// addStated puts the document's ways after the links, which are surer, and before the other guesses.
func (g *guesser) addStated(s statedPaging) {
	hinted := g.hinted
	g.guesses = nil
	for _, h := range g.envelope {
		if param := cmp.Or(s.token.Name, s.page.Name); h.isToken(slices.Contains(words(h.name()), "next")) && param != "" {
			g.add(providers.Pagination{Kind: "token", Path: h.path, Param: param}, s.token.Name != "")
		}
	}
	tokens := len(g.guesses)
	if s.page.Name != "" {
		starts := []int{1, 0}
		if firstPageOf(s.page) == "0" {
			starts = []int{0, 1}
		}
		for _, start := range starts {
			g.add(providers.Pagination{Kind: "page", Param: s.page.Name, Start: start}, true)
		}
	}
	if s.offset.Name != "" {
		size := max(g.count, sizeOf(s.size))
		if g.more {
			size = max(g.count, 1)
		}
		g.add(g.offset(s.offset.Name, cmp.Or(s.size.Name, "limit"), size), true)
	}
	// What the response itself speaks of may come with a total, which lets a load check itself.
	evident := slices.DeleteFunc(slices.Clone(hinted), func(way guess) bool { return !way.evident || way.pagination.Kind == "token" && tokens > 0 })
	others := slices.DeleteFunc(slices.Clone(hinted), func(way guess) bool { return slices.Contains(evident, way) })
	g.hinted = slices.Concat(evident, g.guesses, others)
}

// trySmallPages splits a list that fits on one page, to see how a longer one would go on. The trial
// is empty if that stays unknown. isLimited reports whether the API may keep to the size.
func (e *endpoint) trySmallPages(ctx context.Context, whole *guesser, stated statedPaging) (_ trial, isLimited bool) {
	resized := func(address string, size int) string { return withParam(address, stated.size.Name, strconv.Itoa(size)) }
	says, err := e.open(ctx, resized(whole.url.String(), (whole.count+1)/2))
	if err != nil {
		return trial{}, true
	}
	says.addStated(stated)
	found, err := e.try(ctx, says)
	if err != nil || !found.isProven() {
		return trial{}, says.count < whole.count
	}
	// The draft asks for pages of a usual size, if they bring the same.
	usual, size := found.guess, max(sizeOf(stated.size), whole.count)
	usual.pagination = new(*usual.pagination)
	if usual.pagination.SizeParam != "" {
		usual.pagination.Size = size
	} else {
		usual.url = resized(usual.url, size)
	}
	read := found.told.newReading(e.opts.Pages)
	if e.read(ctx, found.request.source(usual, found.source.Format), read.Add) == nil && read.Records() >= whole.count {
		found.guess, found.source.URL, found.source.Pagination = usual, usual.url, usual.pagination
	}
	return found, true
}

// odataPaging follows next links, which a service may begin to send at any time. One that
// cuts its answer short without a link is paged by $skip.
func (e *endpoint) odataPaging(ctx context.Context, says *guesser) (trial, error) {
	says.guesses = slices.DeleteFunc(says.hinted, func(way guess) bool { return !way.kind().FollowsLinks })
	if link := map[int]string{2: "$.d.__next", 4: "$['@odata.nextLink']"}[e.survey.doc.OData]; len(says.guesses) == 0 {
		says.add(providers.Pagination{Kind: "next_link", Path: says.compile(link)}, true)
	}
	says.hinted, says.blind = says.guesses, nil
	found, err := e.try(ctx, says)
	if err != nil || found.isProven() || says.count == 0 || says.url.Query().Has("$top") {
		return found, err
	}
	beyond, err := e.open(ctx, withParam(says.url.String(), "$skip", strconv.Itoa(says.count)))
	if err != nil || beyond.count == 0 || mostlyIn(beyond.identities, says.identities) {
		return found, ctx.Err()
	}
	e.Notes = append(e.Notes, "The service has more records than it sends, and gives no link to them that can be followed.")
	// Without an order, a service may deal its records out anew for every page.
	if sorted := withParam(says.url.String(), "$orderby", strings.Join(e.Key, ",")); len(e.Key) > 0 && !says.url.Query().Has("$orderby") {
		if inOrder, err := e.open(ctx, sorted); err == nil {
			says = inOrder
		}
	}
	says.guesses, says.more = nil, true
	says.add(says.offset("$skip", "$top", says.count), true)
	says.hinted, says.blind = says.guesses, nil
	return e.try(ctx, says)
}
