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
	tokenWords      = vocabularyOf("cursor token after continuation marker bookmark offset locator continuationtoken skiptoken")
	backWords       = vocabularyOf("prev previous before start first self sync refresh access has")
	// Not "token", as a header of that name is more likely a credential.
	headerTokenWords  = vocabularyOf("cursor continuation continuationtoken locator marker")
	totalPagesHeaders = []string{"x-total-pages", "x-wp-totalpages", "x-pagination-page-count"}
	relNext           = regexp.MustCompile(`(?i)rel="?([^",;]* )?next\b`)
)

type guesser struct {
	FirstPage
	envelope
	stop    *format.Condition
	guesses []Guess
	more    bool
	token   bool // some value looks like a token, for whatever page

	elsewhere string
}

// Paging is what a first page says about the pages after it.
type Paging struct {
	// Hinted are the ways that the response or the URL speaks of, the likeliest
	// first. Blind are the common ways that neither does.
	Hinted, Blind []Guess
	More          bool // the response says that it is not the last
	Likely        bool // it only looks so
	// Elsewhere is set when the next link leads to another origin. It is spelled for trusted_hosts.
	Elsewhere string
	// Records and Pages are the totals that the response gives, or 0.
	Records, Pages int
}

// GuessPaging lists the ways to try.
func GuessPaging(first FirstPage) Paging {
	g := &guesser{FirstPage: first, envelope: readEnvelope(first.Document, first.List)}
	g.readFlag()
	g.links()
	g.tokens()
	g.numbered()
	if g.stop != nil {
		g.lastID(true)
	}
	hinted := len(g.guesses)
	g.blind()
	_, size := g.param(sizeNames)
	isRound := g.Count >= 10 && g.Count%5 == 0
	_, records, _ := g.number(totalNames)
	_, pages, _ := g.number(totalPagesNames)
	return Paging{
		Hinted: g.guesses[:hinted], Blind: g.guesses[hinted:], More: g.more, Likely: g.token || isRound || size > 0 && size == g.Count,
		Elsewhere: g.elsewhere, Records: max(records, g.totalInHeaders()), Pages: max(pages, g.pagesInHeaders()),
	}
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
		return p.Param != "" && o.Kind == p.Kind && o.Param == p.Param && o.Start == p.Start && o.Header == p.Header && spelled(o.Path) == spelled(p.Path)
	}
	if p.Path == nil && p.Header == "" && (p.Kind == "token" || p.Kind == "next_link") || slices.ContainsFunc(g.guesses, isSame) {
		return
	}
	u := *g.URL
	u.RawQuery = withoutParams(u.RawQuery, func(name, _ string) bool { return name == p.Param || name == p.SizeParam })
	g.guesses = append(g.guesses, Guess{URL: u.String(), Pagination: &p, Evident: evident})
}

func spelled(p *format.Path) string {
	if p == nil {
		return ""
	}
	return p.String()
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
	if match := nextInHeader.FindStringSubmatch(g.Headers["link"]); match != nil {
		g.noteLink(match[1])
	}
	for _, h := range g.envelope {
		name := words(h.name())
		if !slices.Contains(name, "next") && !strings.Contains(squash(h.at.last()), "nextlink") || backWords.within(h.at.last()) {
			continue
		}
		namedLink := linkWords.within(h.name()) || slices.Contains(name, "links") || squash(h.at.last()) == "next"
		if h.isLink() || h.value.IsEmpty() && namedLink && !tokenWords.within(h.name()) {
			g.more = g.more || h.isLink()
			g.noteLink(h.value.Text)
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
		if !h.value.IsEmpty() && g.stop == nil {
			g.more, g.token = g.more || isNext, true
		}
		for _, param := range g.tokenParams(h.at.last(), h.value.Text) {
			g.add(providers.Pagination{Kind: "token", Path: g.path(h.text), Param: param}, isNext || squash(h.at.last()) == "endcursor")
		}
	}
	for _, header := range slices.Sorted(maps.Keys(g.Headers)) {
		name, value := words(header), g.Headers[header]
		isNext := slices.Contains(name, "next")
		if value == "" || value == "null" || backWords.within(header) || !isNext && !headerTokenWords.within(header) {
			continue
		}
		g.more, g.token = g.more || isNext, true
		if isLink(value) {
			g.noteLink(value)
			g.add(providers.Pagination{Kind: "next_link", Header: header}, true)
			continue
		}
		last := strings.Replace(name[len(name)-1], "continuationtoken", "continuationToken", 1)
		if isNext {
			last = strings.Join(name[slices.Index(name, "next"):], "_")
		}
		for _, param := range g.tokenParams(last, value) {
			g.add(providers.Pagination{Kind: "token", Header: header, Param: param}, isNext)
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
	return tokenWords.ends(name) || squash(name) == "scrollid" || isNext && (notNumber == nil || squash(name) == "next" || pageNames.ends(name))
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
	case strconv.Itoa(g.Count):
		params = append(params, "offset", "start")
	case "2":
		params = append(params, "page")
	}
	return append(params, name, "cursor", "after", "page_token", "pageToken", "start_cursor", "pagination_token", "token")
}

// numbered guesses at offsets and page numbers, from the URL and what the response repeats of it.
func (g *guesser) numbered() {
	total, records, hasTotal := g.number(totalNames)
	pages, pageCount, hasPages := g.number(totalPagesNames)
	g.more = g.more || records > g.Count || g.totalInHeaders() > g.Count || hasPages && pageCount > 1

	offset := providers.Pagination{Kind: "offset", Param: "offset"}
	offset.SizeParam, offset.Size = g.pageSize()
	// A total that equals the page may be the page's own, and would end every load there.
	if hasTotal = hasTotal && records > g.Count; hasTotal {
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
	for _, header := range totalPagesHeaders {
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
				fromZero := page
				fromZero.Start = 0
				g.add(page, true)
				g.add(fromZero, true)
			}
		}
	}
	if hasTotal {
		offset.Param, page.Param = "offset", "page"
		g.add(offset, false)
		g.add(page, false)
	}
}

func (g *guesser) pagesInHeaders() (pages int) {
	for _, header := range totalPagesHeaders {
		n, _ := strconv.Atoi(g.Headers[header])
		pages = max(pages, n)
	}
	return pages
}

func (g *guesser) totalInHeaders() (total int) {
	for name, value := range g.Headers {
		if name == "content-range" && !strings.HasPrefix(value, "bytes") {
			_, value, _ = strings.Cut(value, "/")
		} else if !slices.Contains(words(name), "total") || !totalNames.ends(name) && !totalNames.names(strings.TrimPrefix(name, "x-")) {
			continue
		}
		n, _ := strconv.Atoi(value)
		total = max(total, n)
	}
	return total
}

func (g *guesser) pageSize() (param string, size int) {
	if param, size = g.param(sizeNames); size > 0 {
		return param, size
	}
	if h, size, _ := g.number(sizeNames); size > 0 {
		return h.at.last(), size
	}
	return "limit", max(1, g.Count)
}

// lastID sends back the last record's id.
func (g *guesser) lastID(evident bool) {
	if g.List.format == format.XML || len(g.List.path) == 0 || g.List.path[len(g.List.path)-1] != everyItem {
		return
	}
	for record := range g.List.Records(g.Document) {
		if id, ok := record.member("id"); ok {
			last := g.List.path[:len(g.List.path)-1].absolute(g.List.format) + "[-1]" + path{{name: id.name}}.absolute(g.List.format)[1:]
			for _, param := range []string{"starting_after", "after", "after_id", "since_id"} {
				g.add(providers.Pagination{Kind: "token", Path: g.path(last), Param: param}, evident)
			}
		}
		break
	}
}

// blind adds the commonest parameters. A page of any size may be a full one.
func (g *guesser) blind() {
	// A document that is its own record may repeat any page number, and so never end.
	if isOneRecord := g.List.count == 1 && !slices.Contains(g.List.path, everyItem) && g.List.rank == 0; g.Count == 0 || isOneRecord {
		return
	}
	addPages := func(params ...string) {
		for _, param := range params {
			g.add(providers.Pagination{Kind: "page", Param: param, Start: 1}, false)
			g.add(providers.Pagination{Kind: "page", Param: param}, false)
		}
	}
	addPages("page")
	for _, names := range [][2]string{{"offset", "limit"}, {"skip", "limit"}, {"$skip", "$top"}, {"start", "limit"}, {"startAt", "maxResults"}, {"_start", "_limit"}} {
		offset := providers.Pagination{Kind: "offset", Param: names[0], SizeParam: names[1], Size: g.Count}
		if param, size := g.param(sizeNames); size > 0 {
			offset.SizeParam, offset.Size = param, size
		}
		g.add(offset, false)
	}
	addPages("pageNumber", "page_number", "pageNo", "pageIndex", "_page", "page[number]", "offset")
	g.lastID(false)
}
