package discover

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

var (
	moreNames       = vocabularyOf("hasmore hasnextpage hasnext more moreresults morerecords moreavailable")
	lastNames       = vocabularyOf("islast islastpage last done endofstream")
	totalNames      = vocabularyOf("total totalcount totalresults totalitems totalrecords totalelements totalsize totalentries odatacount numfound count")
	totalPagesNames = vocabularyOf("totalpages pagecount pages lastpage numpages nbpages")
	offsetNames     = vocabularyOf("offset startat skip startindex start")
	pageNames       = vocabularyOf("page pagenumber pageno currentpage pageindex number")
	sizeNames       = vocabularyOf("limit maxresults perpage pagesize top size take rows")
	tokenWords      = vocabularyOf("cursor token after continuation marker bookmark offset")
	backWords       = vocabularyOf("prev previous before start first self sync refresh access has")
	relNext         = regexp.MustCompile(`(?i)rel="?([^",;]* )?next\b`)
)

type guesser struct {
	FirstPage
	envelope
	stop    *format.Condition
	guesses []Guess
	more    bool
}

// GuessPaging lists the ways to try, the likeliest first. more reports whether
// the response says that it is not the last.
func GuessPaging(first FirstPage) (guesses []Guess, more bool) {
	g := &guesser{FirstPage: first, envelope: readEnvelope(first.Document, first.List)}
	g.readFlag()
	g.links()
	g.tokens()
	g.numbered()
	g.lastID()
	g.blind()
	return g.guesses, g.more
}

func (g *guesser) path(text string) *format.Path {
	p, err := g.Options.ParsePath(text)
	if err != nil {
		return nil
	}
	return p
}

func (g *guesser) add(p providers.Pagination, evident bool) {
	if p.Kind != "next_link" {
		p.In, p.StopWhen = "query", g.stop
	}
	isSame := func(other Guess) bool {
		o := other.Pagination
		return p.Param != "" && o.Kind == p.Kind && o.Param == p.Param && o.Start == p.Start && (p.Kind != "token" || o.Path.String() == p.Path.String())
	}
	if p.Path == nil && p.Header == "" && (p.Kind == "token" || p.Kind == "next_link") || slices.ContainsFunc(g.guesses, isSame) {
		return
	}
	u := *g.URL
	u.RawQuery = withoutParams(u.RawQuery, func(name, _ string) bool { return name == p.Param || name == p.SizeParam })
	g.guesses = append(g.guesses, Guess{URL: u.String(), Pagination: &p, Evident: evident})
}

// param returns the URL's own parameter with one of the names.
func (g *guesser) param(names vocabulary) (name string, value int) {
	query := g.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if value, err := strconv.Atoi(query.Get(name)); err == nil && (names.names(name) || strings.HasSuffix(name, "]") && names.ends(name)) {
			return name, value
		}
	}
	return "", 0
}

func (g *guesser) readFlag() {
	for _, flag := range []struct {
		names vocabulary
		atEnd string
	}{{moreNames, "false"}, {lastNames, "true"}} {
		if h := g.find(flag.names); h.isFlag() && g.path(h.text) != nil {
			g.stop, g.more = &format.Condition{Path: g.path(h.text), Equals: []string{flag.atEnd}}, h.value.Text != flag.atEnd
			return
		}
	}
}

func (g *guesser) links() {
	if relNext.MatchString(g.Headers["link"]) {
		g.more = true
		g.add(providers.Pagination{Kind: "next_link", Header: "Link"}, true)
	}
	for _, h := range g.envelope {
		name := words(h.name())
		if !slices.Contains(name, "next") && !strings.Contains(squash(h.at.last()), "nextlink") || backWords.within(h.at.last()) {
			continue
		}
		namedLink := linkWords.within(h.name()) || slices.Contains(name, "links") || squash(h.at.last()) == "next"
		if h.isLink() || h.value.IsEmpty() && namedLink && !tokenWords.within(h.name()) {
			g.more = g.more || h.isLink()
			g.add(providers.Pagination{Kind: "next_link", Path: g.path(h.text)}, true)
		}
	}
}

func (g *guesser) tokens() {
	for _, h := range g.envelope {
		isNext := slices.Contains(words(h.name()), "next")
		if !h.isToken(isNext) {
			continue
		}
		g.more = g.more || isNext && !h.value.IsEmpty() && g.stop == nil
		for _, param := range g.tokenParams(h.at.last(), h.value.Text) {
			g.add(providers.Pagination{Kind: "token", Path: g.path(h.text), Param: param}, isNext || squash(h.at.last()) == "endcursor")
		}
	}
	for _, header := range slices.Sorted(maps.Keys(g.Headers)) {
		if name := strings.TrimPrefix(header, "x-"); strings.HasPrefix(name, "next-") && g.Headers[header] != "" {
			g.more = true
			for _, param := range g.tokenParams(strings.ReplaceAll(name, "-", "_"), g.Headers[header]) {
				g.add(providers.Pagination{Kind: "token", Header: header, Param: param}, true)
			}
		}
	}
}

func (h hint) isToken(isNext bool) bool {
	name := h.at.last()
	_, notNumber := strconv.Atoi(h.value.Text)
	switch {
	case backWords.within(name) || h.isLink() || h.isFlag():
		return false
	case squash(name) == "offset" && !isNext: // a number there is this page's
		return notNumber != nil && !h.value.IsEmpty()
	}
	return tokenWords.ends(name) || isNext && (notNumber == nil || squash(name) == "next" || pageNames.ends(name))
}

var nextPrefix = regexp.MustCompile(`(?i)^(next|end)[_-]?`)

// tokenParams lists the parameters that may take back a token: nextPageToken goes to pageToken.
func (g *guesser) tokenParams(name, token string) []string {
	var params []string
	if stem := nextPrefix.ReplaceAllString(name, ""); stem != "" {
		if stem != name {
			stem = strings.ToLower(stem[:1]) + stem[1:]
		}
		params = append(params, stem)
	}
	// Any other number would find a page, but not the next.
	switch token {
	case strconv.Itoa(g.List.count):
		params = append(params, "offset", "start")
	case "2":
		params = append(params, "page")
	}
	return append(params, name, "cursor", "after", "page_token", "pageToken", "start_cursor", "pagination_token", "token")
}

// numbered guesses at offsets and page numbers, from the URL and what the response repeats of it.
func (g *guesser) numbered() {
	total, records, hasTotal := g.number(totalNames)
	// A count that equals the page may be the page's own.
	hasTotal = hasTotal && (records > g.List.count || squash(total.at.last()) != "count")
	pages, pageCount, hasPages := g.number(totalPagesNames)
	g.more = g.more || hasTotal && records > g.List.count || hasPages && pageCount > 1

	offset := providers.Pagination{Kind: "offset", Param: "offset"}
	offset.SizeParam, offset.Size = g.pageSize()
	if hasTotal {
		offset.Path = g.path(total.text)
	}
	typedOffset, _ := g.param(offsetNames)
	echoedOffset, start, echoesOffset := g.number(offsetNames)
	if echoesOffset = echoesOffset && (start <= 1 || typedOffset != ""); echoesOffset || typedOffset != "" {
		if offset.Param = cmp.Or(typedOffset, echoedOffset.at.last()); typedOffset == "" {
			offset.Start = start
		}
		g.add(offset, true)
	}

	page := providers.Pagination{Kind: "page", Param: "page", Start: 1}
	typedPage, typedNumber := g.param(pageNames)
	echoedPage, number, echoesPage := g.number(pageNames)
	if typedPage != "" && typedNumber == 0 || echoesPage && number == 0 {
		page.Start = 0
	}
	for _, header := range []string{"x-total-pages", "x-wp-totalpages", "x-pagination-page-count"} {
		if count, err := strconv.Atoi(g.Headers[header]); err == nil {
			page.Header, g.more = header, g.more || count > 1
		}
	}
	if hasPages {
		page.Path, page.Header = g.path(pages.text), ""
	}
	if typedPage != "" || echoesPage || hasPages || page.Header != "" {
		for _, param := range []string{typedPage, "page", echoedPage.at.last()} {
			if page.Param = param; param != "" {
				g.add(page, true)
			}
		}
	}
	if g.more && hasTotal {
		offset.Param, page.Param = "offset", "page"
		g.add(offset, false)
		g.add(page, false)
	}
}

func (g *guesser) pageSize() (param string, size int) {
	if param, size = g.param(sizeNames); size > 0 {
		return param, size
	}
	if h, size, _ := g.number(sizeNames); size > 0 {
		return h.at.last(), size
	}
	return "limit", max(1, g.List.count)
}

// lastID sends back the last record's id, where a response only says that there is more.
func (g *guesser) lastID() {
	if g.stop == nil || g.List.format == format.XML || len(g.List.path) == 0 || g.List.path[len(g.List.path)-1] != everyItem {
		return
	}
	for record := range g.List.Records(g.Document) {
		if id, ok := record.member("id"); ok {
			last := g.List.path[:len(g.List.path)-1].absolute(g.List.format) + "[-1]" + path{{name: id.name}}.absolute(g.List.format)[1:]
			for _, param := range []string{"starting_after", "after", "after_id", "since_id"} {
				g.add(providers.Pagination{Kind: "token", Path: g.path(last), Param: param}, true)
			}
		}
		break
	}
}

// blind tries the commonest parameters on a response that is silent, but looks like a full page.
func (g *guesser) blind() {
	sizeParam, size := g.pageSize()
	typedSize, _ := g.param(sizeNames)
	isFull := g.List.count >= 10 && g.List.count%5 == 0 && g.List.count <= 5000 || typedSize != "" && size == g.List.count
	if g.more || isFull && len(g.guesses) == 0 {
		g.add(providers.Pagination{Kind: "page", Param: "page", Start: 1}, false)
		g.add(providers.Pagination{Kind: "page", Param: "page"}, false)
		g.add(providers.Pagination{Kind: "offset", Param: "offset", SizeParam: sizeParam, Size: size}, false)
	}
}
