package discover

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const (
	mostParents = 25 // of a list's records, whose details are sampled
	mostLists   = 3  // that are tried for one endpoint
	mostLinks   = 8  // ways to fill one path from one list
)

// handles name a record in a URL, or to people.
var handles = vocabularyOf("login username slug name key code handle")

// A link says where a parameter of a path gets its value: from a field of the parent's record,
// or else from the parameter at the same position of the parent's own path.
type link struct {
	field  tree.Path
	from   config.DraftColumn // of the parent's table
	column string             // of its own table
}

// valuesIn fills a path from one record of its parent.
func valuesIn(parent row, links []link) (values []string) {
	for i, l := range links {
		if l.field == nil {
			values = append(values, parent.values[i])
		} else {
			values = append(values, valueAt(parent.record, l.field))
		}
	}
	return values
}

// isQuoted reports whether the open parameter at a position stands in an OData string.
func (e *endpoint) isQuoted(position int) bool {
	return e.survey.doc.OData > 0 && strings.Contains(e.Filled, "'{"+apidoc.Parameters(e.Filled)[position]+"}'")
}

// addressOf is the URL of a path, with values for its open parameters.
func (e *endpoint) addressOf(path string, values []string) string {
	return e.survey.address(apidoc.Fill(path, func(i int) string {
		if e.isQuoted(i) {
			return url.PathEscape(strings.ReplaceAll(values[i], "'", "''"))
		}
		return url.PathEscape(values[i])
	}))
}

// findParent finds the list whose records fill the path, and returns the values from some of them.
func (e *endpoint) findParent(ctx context.Context) (requests [][]string, err error) {
	// A list that the user has chosen comes first, with the values that it was given.
	var chosen, others []apidoc.Choice
	for _, list := range e.survey.doc.Lists(e.Choice) {
		isAlike := func(c apidoc.Choice) bool {
			return c.Endpoint == list.Endpoint && (c.Filled == list.Filled || list.Filled == list.Path)
		}
		if i := slices.IndexFunc(e.survey.chosen, isAlike); i >= 0 {
			chosen = append(chosen, e.survey.chosen[i])
		} else {
			others = append(others, list)
		}
	}
	lists := slices.Concat(chosen, others)
	var reason error
	for _, list := range lists[:min(len(lists), mostLists)] {
		parent := e.survey.sample(ctx, list)
		switch {
		case parent.err != nil:
			reason = cmp.Or(reason, fmt.Errorf("its path needs values from %s, which failed: %w", parent.shown(), parent.err))
			continue
		case len(parent.rows) == 0:
			reason = cmp.Or(reason, fmt.Errorf("its path needs values from %s, which has no records", parent.shown()))
			continue
		}
		e.links = e.findLinks(ctx, parent)
		if e.links == nil {
			continue
		}
		e.parent = parent
		return each.Map(spread(parent.rows), func(r row) []string { return valuesIn(r, e.links) }), nil
	}
	return nil, cmp.Or(reason, fmt.Errorf("no list has the values for {%s}; put them in the path that you give to -filter",
		strings.Join(apidoc.Parameters(e.Filled), "}, {")))
}

// findLinks goes by names, and where the API can be asked for one record, by whether that is the right one.
func (e *endpoint) findLinks(ctx context.Context, parent *endpoint) []link {
	names, ways := apidoc.Parameters(e.Filled), [][]link{nil}
	for i, name := range names {
		var longer [][]link
		for _, way := range ways {
			if i < sharedParameters(parent.Filled, e.Filled) {
				longer = append(longer, append(slices.Clone(way), link{}))
				continue
			}
			for _, field := range parent.fieldsFor(name, i == len(names)-1) {
				longer = append(longer, append(slices.Clone(way), link{field: field}))
			}
		}
		ways = longer[:min(len(longer), mostLinks)]
	}
	if len(ways) == 0 {
		return nil
	}
	var unrefuted []link
	// In the last record, an id and a number are least likely to be alike by chance.
	sample := parent.rows[len(parent.rows)-1]
	id, hasID := memberOf(sample.record, "id")
	if !hasID || len(ways) == 1 || !e.survey.doc.HasItem(e.Choice) {
		return e.firstWithRecords(ctx, parent, ways)
	}
	for _, way := range ways {
		item, err := e.text(ctx, e.survey.server.unpaged(e.addressOf(e.Item(), valuesIn(sample, way))), responseHead)
		if err == nil && hasMember(tree.JSON(item), id) {
			return way
		} else if err != nil && statusOf(err) != http.StatusNotFound && unrefuted == nil {
			unrefuted = way
		}
	}
	return unrefuted
}

// firstWithRecords returns the first way that finds any details, or else the likeliest.
// Many APIs answer a wrong value with an empty list.
func (e *endpoint) firstWithRecords(ctx context.Context, parent *endpoint, ways [][]link) []link {
	if len(ways) == 1 {
		return ways[0]
	}
	for _, way := range ways {
		for _, r := range spread(parent.rows) {
			says, err := e.open(ctx, withQuery(e.addressOf(e.Filled, valuesIn(r, way)), e.query))
			if status := statusOf(err); status >= http.StatusBadRequest && !meansNoRecords(status) {
				break
			} else if err == nil && says.count > 0 {
				return way
			}
		}
	}
	return ways[0]
}

// spread returns the rows whose details are sampled.
func spread(rows []row) (some []row) {
	count := min(len(rows), mostParents)
	for i := range count {
		some = append(some, rows[i*len(rows)/count])
	}
	return some
}

// hasMember also looks into an object that wraps the record.
func hasMember(response, member tree.Node) bool {
	if own, ok := memberOf(response, squash(member.Name)); ok {
		return own.Value.Text == member.Value.Text
	}
	for inner := range response.Children() {
		if own, ok := memberOf(inner, squash(member.Name)); ok && own.Value.Text == member.Value.Text {
			return true
		}
	}
	return false
}

// sharedParameters counts the parameters in the start that two paths have in common.
func sharedParameters(a, b string) (shared int) {
	steps := func(path string) []string {
		return strings.Split(apidoc.Fill(path, func(int) string { return "{}" }), "/")
	}
	these, those := steps(a), steps(b)
	for i := 0; i < min(len(these), len(those)) && these[i] == those[i]; i++ {
		shared += strings.Count(these[i], "{}")
	}
	return shared
}

// fieldsFor returns the fields that may be meant by a parameter's name, the likeliest first.
// The last parameter of a path names the record itself, and the others what it belongs to.
func (e *endpoint) fieldsFor(parameter string, isLast bool) (fields []tree.Path) {
	add := func(of *shape, at tree.Path, names ...string) {
		for _, name := range names {
			for _, member := range of.members {
				path := at.To(member.name)
				isText := member.objects+member.arrays == 0 && member.values.filled >= e.whole.Records()
				if squash(member.name) == name && isText && !slices.ContainsFunc(fields, func(p tree.Path) bool { return slices.Equal(p, path) }) {
					fields = append(fields, path)
				}
			}
		}
	}
	root, name, parts := e.whole.root, squash(parameter), words(parameter)
	own := slices.Concat(handles, idWords)
	switch {
	case len(parts) == 0:
		return nil
	case vocabularyOf("index number no iid").ends(parameter):
		own = vocabularyOf("number iid index no id")
	case idWords.ends(parameter):
		own = idWords
	}
	add(root, nil, name)
	if isLast {
		add(root, nil, parts[len(parts)-1])
		add(root, nil, own...)
		return fields
	}
	for _, member := range root.members {
		if strings.HasPrefix(squash(member.name), parts[0]) {
			add(member, tree.Path{{Name: member.name}}, own...)
		}
	}
	for _, member := range root.members {
		add(member, tree.Path{{Name: member.name}}, name)
	}
	return fields
}

// fullest opens first pages, and returns the one that can say the most about paging.
func (e *endpoint) fullest(ctx context.Context, requests [][]string) (best *guesser, failure error) {
	var itsSetting setting
	for _, values := range requests {
		says, err := e.open(ctx, withQuery(e.addressOf(e.Filled, values), e.query))
		status := statusOf(err)
		switch {
		case err != nil && (ctx.Err() != nil || status >= http.StatusBadRequest && !meansNoRecords(status)):
			return nil, err
		case err != nil:
			failure = cmp.Or(failure, err)
		case says.more || says.list.path == nil:
			return says, nil
		case best == nil || says.count > best.count:
			best, itsSetting = says, e.setting
		}
	}
	if best == nil {
		return nil, failure
	}
	e.setting = itsSetting
	return best, nil
}

// meansNoRecords reports whether a status may only say that one record has no such details.
func meansNoRecords(status int) bool {
	return status == http.StatusNotFound || status == http.StatusConflict || status == http.StatusGone
}

// sampleDetails reads the details of each parent, paged as those of one were.
func (e *endpoint) sampleDetails(ctx context.Context, requests [][]string) error {
	const pagesEach = 10
	pages := min(e.opts.Pages, pagesEach)
	e.whole = e.newReading(len(requests)*pages + 1)
	e.whole.partial = e.parent.whole.partial || len(requests) < e.parent.whole.Records()
	for _, values := range requests {
		asked, one := e.listing.guess, e.newReading(pages)
		asked.url, _, _ = strings.Cut(e.addressOf(e.Filled, values), "?")
		asked.url = withQuery(asked.url, queryOf(e.listing.url))
		e.whole.page = nil // a record that two parents share has not slid from one page to the next
		err := e.read(ctx, e.listing.request.source(asked, e.source.Format), func(ctx context.Context, document providers.Document) error {
			return cmp.Or(e.whole.Add(ctx, document), one.Add(ctx, document))
		})
		status, ignored := statusOf(err), &e.source.More.IgnoreStatus
		if meansNoRecords(status) && one.Pages == 0 && *ignored == 0 {
			*ignored = status
			e.noteInDraft(fmt.Sprintf("The API answers %d for some records of %s, which counts as having none.", status, e.parent.shown()))
		} else if err != nil && (status != *ignored || status == 0) {
			return err
		}
		e.whole.partial = e.whole.partial || one.partial
		if e.whole.keptBytes <= mostKept {
			e.addRows(values, one)
		}
	}
	return nil
}

// askOfParent has the parent keep the fields that e's requests take.
func (e *endpoint) askOfParent() {
	for _, l := range e.links {
		e.parent.needed = append(e.parent.needed, l.field)
		s := e.parent.whole.root
		for _, step := range l.field {
			s = s.byName[step.Name]
		}
		if l.field != nil {
			s.inPaths = each.Map(e.parent.rows, func(r row) string { return valueAt(r.record, l.field) })
		}
	}
}

// asWritten makes text of a column that fills paths, unless its type gives the values back as the API spells them.
func (s *shape) asWritten(column config.DraftColumn) config.DraftColumn {
	isRespelled := func(value string) bool {
		switch column.Type.Kind {
		case schema.Int, schema.BigInt:
			return false
		case schema.UniqueIdentifier:
			return value != strings.ToLower(value)
		case schema.Date:
			_, err := time.Parse(time.DateOnly, value)
			return err != nil
		}
		return !column.Type.IsText()
	}
	if slices.ContainsFunc(s.inPaths, isRespelled) {
		return s.values.text(s.name, "It is text, so that other requests get it as the API spells it.")
	}
	return column
}

// draftControl repeats the source for the rows of the parent's table.
func (e *endpoint) draftControl() error {
	if e.parent == nil {
		return nil
	}
	table := e.parent.Draft.Tables[0]
	control := &drafting.Control{Table: table.Label, Key: each.Map(e.parent.links, func(l link) string { return l.column })}
	marker := func(i int) string { return "{" + strconv.Itoa(i) + "}" }
	for i, l := range e.links {
		name := ""
		if l.field == nil {
			name = e.parent.links[i].column
		} else if at := slices.IndexFunc(e.parent.Fields, func(f Field) bool { return f.Path == e.parent.whole.notation.Relative(l.field) }); at >= 0 {
			name = e.parent.Fields[at].Column
		}
		at := slices.IndexFunc(table.Columns, func(c config.DraftColumn) bool { return c.Name == name })
		if at < 0 {
			return fmt.Errorf("the table of %s has no room for the field that its path takes; put a value in the path that you give to -filter", e.parent.shown())
		}
		e.links[i].from = table.Columns[at]
		control.InURL = append(control.InURL, drafting.Each{Column: name, Marker: marker(i), InQuotes: e.isQuoted(i)})
		if !slices.Contains(control.Key, name) {
			control.Key = append(control.Key, name)
		}
	}
	base, _, _ := strings.Cut(e.survey.address(apidoc.Fill(e.Filled, marker)), "?")
	e.source.URL, e.source.More.Control = withQuery(base, queryOf(e.source.URL)), control
	columns := each.Map(control.InURL, func(in drafting.Each) string { return in.Column })
	e.Notes = slices.Insert(e.Notes, 0, fmt.Sprintf("Asked for each row of %s, by its %s.", address.Table.Named(table.Label), strings.Join(columns, " and ")))
	return nil
}
