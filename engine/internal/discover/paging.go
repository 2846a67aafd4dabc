package discover

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

var (
	moreNames       = vocabularyOf("hasmore hasnextpage hasnext more moreresults morerecords moreavailable istruncated truncated")
	lastNames       = vocabularyOf("islast islastpage last done endofstream")
	totalNames      = vocabularyOf("total totalcount totalresults totalitems totalrecords totalelements totalsize totalentries odatacount numfound totalrows count")
	totalPagesNames = vocabularyOf("totalpages pagecount pages lastpage numpages nbpages")
	offsetNames     = vocabularyOf("offset startat skip startindex start startposition startrecord startrow")
	pageNames       = vocabularyOf("page pagenumber pagenum pageno pagenr currentpage pageindex number")
	sizeNames       = vocabularyOf("limit maxresults perpage pagesize top size take rows itemsperpage")
	tokenWords      = vocabularyOf("cursor token after continuation marker bookmark offset locator continuationtoken skiptoken")
	backWords       = vocabularyOf("prev previous before start first self sync refresh access has")
	// These end the name of the last position that a page has reached, as in last_seq.
	positionWords = vocabularyOf("seq sequence id key")
	pendingNames  = vocabularyOf("pending remaining")
	// Not "token", as a header of that name is more likely a credential.
	headerTokenWords = vocabularyOf("cursor continuation continuationtoken locator marker")
)

// A guesser gathers what a first page says about the pages after it.
type guesser struct {
	*firstPage
	envelope
	count   int // of the page's records
	stop    *format.Condition
	guesses []guess

	// hinted are the ways that the response or the URL speaks of, the likeliest
	// first. blind are the common ways that neither does.
	hinted, blind []guess
	more          bool     // the response says that it is not the last
	likely        bool     // it only looks so
	link          *url.URL // the first next link
	// records and pages are the totals that the response gives, or 0.
	records, pages int
}

// guessPaging lists the ways to try.
func guessPaging(first *firstPage) *guesser {
	first.identify()
	g := &guesser{firstPage: first, envelope: first.readEnvelope(), count: len(first.identities)}
	_, size := g.param(sizeNames)
	isRound := g.count >= 10 && g.count%5 == 0
	g.likely = isRound || size > 0 && size == g.count
	g.readFlag()
	g.links()
	g.bucket()
	g.tokens()
	g.numbered()
	if g.stop != nil {
		g.lastID(true)
	}
	hinted := len(g.guesses)
	g.commonParams()
	g.hinted, g.blind = g.guesses[:hinted], g.guesses[hinted:]
	return g
}

func (g *guesser) add(p providers.Pagination, evident bool) {
	way := guess{pagination: &p, evident: evident}
	if !way.kind().FollowsLinks {
		p.In, p.StopWhen = "query", g.stop
	}
	isSame := func(other guess) bool {
		o := other.pagination
		return o.Kind == p.Kind && o.Param == p.Param && o.Start == p.Start && o.Header == p.Header && fmt.Sprint(o.Path) == fmt.Sprint(p.Path)
	}
	lacksMarker := !way.isCounted() && p.Path == nil && p.Header == ""
	if lacksMarker || p.Param != "" && slices.ContainsFunc(g.guesses, isSame) {
		return
	}
	u := *g.url
	u.RawQuery = withoutParams(u.RawQuery, func(name, _ string) bool { return name == p.Param || name == p.SizeParam })
	way.url = u.String()
	g.guesses = append(g.guesses, way)
}

// param returns the URL's own parameter with one of the names.
func (g *guesser) param(names vocabulary) (name string, value int) { return numberIn(g.url, names) }

func numberIn(u *url.URL, names vocabulary) (name string, value int) {
	query := u.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if value, err := strconv.Atoi(query.Get(name)); err == nil && (names.names(name) || strings.HasSuffix(name, "]") && names.ends(name)) {
			return name, value
		}
	}
	return "", 0
}

// readFlag looks for a field such as has_more or is_last.
func (g *guesser) readFlag() {
	flag, atEnd := g.find(moreNames), "false"
	if !flag.isFlag() {
		flag, atEnd = g.find(lastNames), "true"
	}
	if flag.isFlag() && flag.path != nil {
		g.stop = &format.Condition{Path: flag.path, Equals: []string{atEnd}}
		g.more = flag.value != atEnd
	} else if h, pending, _ := g.number(pendingNames); pending > 0 && len(h.at) == 1 {
		g.likely = true
	}
}

func (g *guesser) links() {
	next := web.NextLink(http.Header{"Link": {g.headers["link"]}}, "Link")
	if !next.IsNull() && strings.Contains(g.headers["link"], "<") {
		g.more = true
		g.addLink(next.Text, nil, "Link")
	}
	for _, h := range g.envelope {
		name := words(h.name())
		if !slices.Contains(name, "next") && !strings.Contains(squash(h.at.Last()), "nextlink") || backWords.within(h.at.Last()) {
			continue
		}
		namedLink := linkWords.within(h.name()) || slices.Contains(name, "links") || squash(h.at.Last()) == "next"
		if isLink(h.value) || h.value == "" && namedLink && !tokenWords.within(h.name()) {
			g.more = g.more || isLink(h.value)
			g.addLink(h.value, h.path, "")
		}
	}
}

// addLink also remembers where the first link goes that would not get the credentials.
func (g *guesser) addLink(link string, path *format.Path, header string) {
	next, err := web.ParseURL(link, g.url)
	if err == nil && g.link == nil {
		g.link = next
	}
	g.add(providers.Pagination{Kind: "next_link", Path: path, Header: header}, true)
}

func (g *guesser) tokens() {
	for _, h := range g.envelope {
		isNext := slices.Contains(words(h.name()), "next")
		if h.isLastPosition() {
			for _, param := range []string{"since", "after", "starting_after", h.at.Last()} {
				g.add(providers.Pagination{Kind: "token", Path: h.path, Param: param}, false)
			}
		}
		if !h.isToken(isNext) {
			continue
		}
		if h.value != "" && g.stop == nil {
			g.more, g.likely = g.more || isNext, true
		}
		for _, param := range g.tokenParams(h.at.Last(), h.value) {
			g.add(providers.Pagination{Kind: "token", Path: h.path, Param: param}, isNext || squash(h.at.Last()) == "endcursor")
		}
	}
	for _, header := range slices.Sorted(maps.Keys(g.headers)) {
		name, value := words(header), g.headers[header]
		isNext := slices.Contains(name, "next")
		if value == "" || value == "null" || backWords.within(header) || !isNext && !headerTokenWords.within(header) {
			continue
		}
		g.more, g.likely = g.more || isNext, true
		if isLink(value) {
			g.addLink(value, nil, header)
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

func (h hint) isLastPosition() bool {
	name := words(h.at.Last())
	return len(name) > 1 && name[0] == "last" && positionWords.ends(h.at.Last()) && h.value != ""
}

// bucket knows S3's two listings, whose last page does not show how it would go on.
func (g *guesser) bucket() {
	if g.list.document.Name != "ListBucketResult" {
		return
	}
	param, path := "marker", "/ListBucketResult/Contents[last()]/Key"
	if g.url.Query().Get("list-type") == "2" {
		param, path = "continuation-token", "/ListBucketResult/NextContinuationToken"
	} else if g.url.Query().Get("delimiter") != "" {
		path = "/ListBucketResult/NextMarker"
	}
	g.add(providers.Pagination{Kind: "token", Path: g.compile(path), Param: param}, true)
}

func (h hint) isToken(isNext bool) bool {
	name := h.at.Last()
	_, notNumber := strconv.Atoi(h.value)
	switch {
	case backWords.within(name) || isLink(h.value) || h.isFlag():
		return false
	case squash(name) == "offset" && !isNext: // a number there is this page's
		return notNumber != nil && h.value != ""
	}
	return tokenWords.ends(name) || squash(name) == "scrollid" || isNext && (notNumber == nil || squash(name) == "next" || pageNames.ends(name))
}

var nextPrefix = lazy.Regexp(`(?i)^(next|end)[_-]?`)

// tokenParams lists the parameters that may take back a token: nextPageToken goes to pageToken.
func (g *guesser) tokenParams(name, token string) []string {
	var params, respelled []string
	if stem := nextPrefix.ReplaceAllString(name, ""); stem != "" {
		typed := stem
		if stem != name {
			stem = strings.ToLower(stem[:1]) + stem[1:]
		}
		params = append(params, stem)
		respelled = []string{strings.Join(words(stem), "-"), strings.Join(words(stem), "_"), typed}
	}
	// Any other number would find a page, but not the next.
	switch token {
	case strconv.Itoa(g.count):
		params = append(params, "offset", "start")
	case "2":
		params = append(params, "page")
	}
	return slices.Concat(params, []string{name, "cursor", "after"}, respelled, []string{"page_token", "pageToken", "start_cursor", "pagination_token", "token"})
}

// numbered guesses at offsets and page numbers, from the URL and what the response repeats of it.
func (g *guesser) numbered() {
	total, records, _ := g.number(totalNames)
	pages, pageCount, hasPages := g.number(totalPagesNames)
	g.records, g.pages = max(records, g.totalInHeaders()), max(0, pageCount)

	offset := g.offset("offset", "limit", max(1, g.count))
	if h, size, _ := g.number(sizeNames); size > 0 {
		offset = g.offset("offset", h.at.Last(), size)
	}
	// A total that equals the page may be the page's own, and would end every load there.
	hasTotal := records > g.count
	if hasTotal {
		offset.Path = total.path
	}
	typedOffset, typedStart := g.param(offsetNames)
	echoedOffset, start, echoesOffset := g.number(offsetNames)
	if echoesOffset && start <= 1 || typedOffset != "" {
		offset.Param = cmp.Or(typedOffset, echoedOffset.at.Last())
		if typedOffset == "" {
			offset.Start = start
		} else if typedStart == 1 { // a listing of one page could not show that later
			fromOne := offset
			fromOne.Start = 1
			g.add(fromOne, true)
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
		if count, err := strconv.Atoi(g.headers[header]); err == nil {
			page.Header, g.pages = header, max(g.pages, count)
		}
	}
	g.more = g.more || g.records > g.count || g.pages > 1
	if hasPages {
		page.Path, page.Header = pages.path, ""
	}
	if typedPage != "" || echoesPage || hasPages || page.Header != "" {
		for _, param := range []string{typedPage, "page", echoedPage.at.Last()} {
			page.Param = param
			if param != "" {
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

func (g *guesser) totalInHeaders() (total int) {
	for name, value := range g.headers {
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

// offset prefers a page size in the URL to the one that it is given.
func (g *guesser) offset(param, sizeParam string, size int) providers.Pagination {
	if typed, value := g.param(sizeNames); value > 0 {
		sizeParam, size = typed, value
	}
	return providers.Pagination{Kind: "offset", Param: param, SizeParam: sizeParam, Size: size}
}

// lastID sends back the last record's id.
func (g *guesser) lastID(evident bool) {
	path := g.list.path
	if len(path) == 0 || path[len(path)-1] != tree.EveryItem {
		return
	}
	for record := range g.list.records() {
		if id, ok := memberOf(record, "id"); ok {
			last := g.compile(g.list.write(path[:len(path)-1].Then(tree.LastItem).To(id.Name)))
			for _, param := range []string{"starting_after", "after", "after_id", "since_id"} {
				g.add(providers.Pagination{Kind: "token", Path: last, Param: param}, evident)
			}
		}
		break
	}
}

// commonParams adds the commonest parameters. A page of any size may be a full one.
func (g *guesser) commonParams() {
	// A document that is its own record may repeat any page number, and so never end.
	isOneRecord := g.list.count == 1 && !slices.Contains(g.list.path, tree.EveryItem) && g.list.rank == 0
	if g.count == 0 || isOneRecord {
		return
	}
	addPages := func(params ...string) {
		for _, param := range params {
			g.add(providers.Pagination{Kind: "page", Param: param, Start: 1}, false)
			g.add(providers.Pagination{Kind: "page", Param: param}, false)
		}
	}
	addPages("page")
	for _, names := range [][2]string{{"offset", "limit"}, {"skip", "limit"}, {"$skip", "$top"}, {"start", "limit"}, {"startAt", "maxResults"}, {"_start", "_limit"}, {"startIndex", "count"}} {
		g.add(g.offset(names[0], names[1], g.count), false)
	}
	addPages("pageNumber", "page_number", "pageNo", "pageIndex", "_page", "page[number]", "offset")
	g.lastID(false)
}
