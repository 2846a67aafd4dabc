package discover

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
)

var (
	changeWords   = vocabularyOf("updated modified changed update change")
	creationWords = vocabularyOf("created creation create")
	// The rest of a name such as last_modified_date_time. Any other word makes it the time of something else.
	whenWords  = vocabularyOf("at on last date time datetime timestamp utc system sys")
	sinceWords = vocabularyOf("since after from min gte ge gt start")
	rfc3339    = lazy.Regexp(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
)

// mostKept bounds the bytes of the records that a Reading keeps.
const mostKept = 8 << 20

// keep holds on to the first records, for what their shape cannot tell.
func (r *Reading) keep(text string) {
	const overhead = 16
	r.keptBytes += len(text) + overhead
	if r.keptBytes <= mostKept {
		r.kept = append(r.kept, strings.Clone(text))
	}
}

// An offer is a query parameter by which an API says that it lists only what follows a time.
type offer struct {
	drafting.Cursor
	ofChanges bool // it is said to be about changes, and not, say, about when records were created
}

// odataOffer has a Prefix once its field is known.
var odataOffer = offer{drafting.Cursor{Param: "$filter"}, true}

// isSince reports whether a parameter is named like since, updated_after or filter[modified][gte].
func isSince(name string) bool {
	isOther := func(word string) bool {
		return !sinceWords.has(word) && !changeWords.has(word) && !whenWords.has(word) && word != "filter"
	}
	return squash(name) == "since" || sinceWords.within(name) && changeWords.within(name) && !slices.ContainsFunc(words(name), isOther)
}

// offers returns what a listing's own URL or response offers.
func (l *listing) offers() (offers []offer) {
	query := l.request.url.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		value := strings.ReplaceAll(query.Get(name), " ", "+")
		_, notDate := time.Parse(time.DateOnly, value)
		if _, isTime := parseInstant(value); isSince(name) && (isTime || notDate == nil) {
			offers = append(offers, offer{drafting.Cursor{Param: name, Initial: value}, changeWords.within(name)})
		}
	}
	if _, isOData := memberOf(l.says.list.document, "odatacontext"); isOData {
		offers = append(offers, odataOffers(query)...)
	}
	return offers
}

// odataOffers returns none for a query that a $filter would give another meaning, or that
// brings in other entities, which change without their owner's time.
func odataOffers(query url.Values) []offer {
	for name := range query {
		if vocabularyOf("filter top skip apply expand").names(name) {
			return nil
		}
	}
	return []offer{odataOffer}
}

// A change is when a sampled record was last changed.
type change struct {
	record   string // its identity
	at       time.Time
	spelling string // of the time, after its seconds
	isEdit   bool   // it was created well before
}

// draftCursor adds a cursor to the listing's source if one of the offers, when tried, cannot lose rows.
func (d *discovery) draftCursor(ctx context.Context, l *listing, table *config.DraftTable, offers []offer) {
	if len(offers) == 0 || table.Mode != providers.Merge || l.says.more && !l.isProven() {
		return
	}
	field, changes := l.read.changes(table)
	if len(changes) == 0 {
		return
	}
	for _, o := range offers {
		o.Path = l.read.notation.Relative(tree.Path{{Name: field}})
		if o.Param == odataOffer.Param {
			o.Prefix = field + " ge "
		}
		if doubt := d.tryCursor(ctx, l, table, o, changes); doubt != "" {
			d.Notes = append(d.Notes, "No cursor by "+o.Param+": "+doubt+". Every run reads all records.")
			continue
		}
		l.source.URL, l.source.More.Cursor = withoutParam(l.source.URL, o.Param), &o.Cursor
		d.Notes = append(d.Notes, "Cursor: "+field+", sent as "+o.Param+", checked on the newest change.")
		return
	}
}

// tryCursor asks from just before a change, and from after all. It returns what speaks against the offer.
func (d *discovery) tryCursor(ctx context.Context, l *listing, table *config.DraftTable, o offer, changes []change) (doubt string) {
	byTime := func(a, b change) int { return a.at.Compare(b.at) }
	newest := slices.MaxFunc(changes, byTime)
	pivot := newest
	// Only an edited record tells a filter on changes from one on creation.
	if edits := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !c.isEdit }); len(edits) > 0 {
		pivot = slices.MaxFunc(edits, byTime)
	} else if !o.ofChanges {
		return "no sampled record shows that it finds changed records as well as new ones"
	}
	// came returns the records from a time on. It spells that as the records do, as a load will.
	came := func(from time.Time, spelling string, pages int) (map[string]bool, error) {
		asked, read := l.guess, NewReading(d.Format, pages)
		asked.url = withParam(asked.url, o.Param, o.Prefix+from.Format("2006-01-02T15:04:05")+spelling)
		err := d.read(ctx, l.request.source(asked, l.source.Format), read.Add)
		records := map[string]bool{}
		for _, text := range read.kept {
			records[rowIdentity(read.notation.Parse(text), table)] = true
		}
		return records, err
	}
	recent, err := came(pivot.at.Add(-time.Second), pivot.spelling, max(2, d.opts.Pages))
	if err != nil {
		return "the API refused it"
	}
	if slices.ContainsFunc(changes, func(c change) bool { return !c.at.Before(pivot.at) && !recent[c.record] }) {
		return "it left out a record that had changed"
	}
	const day = 24 * time.Hour
	if future, err := came(newest.at.Add(2*day), newest.spelling, 1); err != nil || slices.ContainsFunc(changes, func(c change) bool { return future[c.record] }) {
		return "the API does not keep to it"
	}
	return ""
}

// rowIdentity is the values of a record's own key columns.
func rowIdentity(record tree.Node, table *config.DraftTable) string {
	var parts []string
	for _, column := range table.Columns {
		if slices.Contains(table.Key, column.Name) && column.Value[0] == "" {
			member, _ := memberOf(record, squash(cmp.Or(column.Path, column.Name)))
			parts = append(parts, member.Value.Text)
		}
	}
	if len(parts) == 0 || slices.Contains(parts, "") {
		return identity(record)
	}
	return strings.Join(parts, "\x00")
}

// changes returns the field that says when records changed, and its values. It returns none unless
// every record has a true time there, as one that lacks it would never come under a cursor.
func (r *Reading) changes(table *config.DraftTable) (field string, changes []change) {
	changed, created := r.timeOf(changeWords), r.timeOf(creationWords)
	if changed == nil || changed.filled < r.Records() {
		return "", nil
	}
	for _, text := range r.kept {
		record := r.notation.Parse(text)
		value := valueAt(record, tree.Path{{Name: changed.name}})
		at, ok := parseInstant(value)
		if !ok || at.Year() <= 1970 {
			return "", nil
		}
		c := change{record: rowIdentity(record, table), at: at, spelling: rfc3339.ReplaceAllString(value, "")}
		if created != nil {
			born, ok := parseInstant(valueAt(record, tree.Path{{Name: created.name}}))
			c.isEdit = ok && at.Sub(born) > 2*time.Second
		}
		changes = append(changes, c)
	}
	return changed.name, changes
}

// timeOf returns the member that is named for the time of an event.
func (r *Reading) timeOf(event vocabulary) *shape {
	isOther := func(word string) bool { return !event.has(word) && !whenWords.has(word) }
	for _, member := range r.root.members {
		if event.within(member.name) && !slices.ContainsFunc(words(member.name), isOther) && len(member.values.dates) > 0 {
			return member
		}
	}
	return nil
}

// parseInstant takes only a time that names its zone.
func parseInstant(text string) (time.Time, bool) {
	at, err := time.Parse(time.RFC3339, text)
	return at, err == nil && rfc3339.MatchString(text)
}

// valueAt is the text of the first scalar at path.
func valueAt(record tree.Node, path tree.Path) string {
	for n := range path.In(record) {
		if n.Kind == tree.Scalar {
			return n.Value.Text
		}
	}
	return ""
}
