package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	say "github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// An endpoint is the discovery of one source of a survey.
type endpoint struct {
	*discovery
	apidoc.Choice
	survey   *survey
	err      error
	isWanted bool // it was chosen, or one that was needs it

	query  string
	source *config.DraftSource
	whole  *Reading       // of all its requests
	rows   []row          // its first records
	record *apidoc.Schema // of those, or an Unknown one

	parent *endpoint
	links  []link      // one for each open parameter of the path
	needed []tree.Path // the fields that the requests of its details take
}

// A row is a sampled record, with the values of the path's open parameters that brought it.
type row struct {
	values []string
	record tree.Node
}

var stateNames = vocabularyOf("state status")

var errCircle = errors.New("its list would need it first")

// sample reads an endpoint once, and before it the list that it needs.
func (s *survey) sample(ctx context.Context, choice apidoc.Choice) *endpoint {
	if e := s.endpoints[choice]; e != nil {
		return e
	}
	e := &endpoint{Choice: choice, survey: s, err: errCircle}
	e.discovery = &discovery{project: s.project, opts: s.opts, Result: Result{Draft: &config.Draft{}}}
	e.opts.Name, e.opts.Encoding = s.nameOf(choice), ""
	e.nameSource("")
	s.endpoints[choice] = e
	e.err = e.sampleAll(ctx)
	if e.err == nil {
		s.sampled = append(s.sampled, e)
	}
	return e
}

// nameOf tells /issues/search from /issues, where both are chosen.
func (s *survey) nameOf(choice apidoc.Choice) string {
	name, last := nameOfEndpoint(choice.Path), path.Base(choice.Path)
	isNamesake := func(c apidoc.Choice) bool { return c.Endpoint != choice.Endpoint && nameOfEndpoint(c.Path) == name }
	if fillerWords.names(last) && slices.ContainsFunc(s.chosen, isNamesake) {
		return name + " " + last
	}
	return name
}

// nameOfEndpoint is order_lines for /orders/{id}/lines, and order_details for /orders/{id}.
func nameOfEndpoint(path string) string {
	var names []string
	for step := range strings.SplitSeq(apidoc.Fill(path, func(int) string { return "" }), "/") {
		step, _ = url.PathUnescape(step)
		if name := nameOfURL(&url.URL{Path: step}, nil); name != unnamed {
			names = append(names, name)
		}
	}
	if strings.HasSuffix(strings.TrimSuffix(path, "/"), "}") {
		names = append(names, "details")
	}
	if last := len(names) - 1; last > 0 {
		return singular(names[last-1]) + " " + names[last]
	}
	return cmp.Or(strings.Join(names, ""), unnamed)
}

// shown is the endpoint as the user chose it.
func (e *endpoint) shown() string {
	if e.Filled == e.Path {
		return e.Name
	}
	return e.Filled
}

func (e *endpoint) want() {
	for ; e != nil && e.err == nil; e = e.parent {
		e.isWanted = true
	}
}

func (e *endpoint) sampleAll(ctx context.Context) error {
	needed, widening, err := e.queries()
	if err != nil {
		return err
	}
	e.query = strings.Trim(needed+"&"+widening, "&")
	requests := [][]string{nil}
	if len(apidoc.Parameters(e.Filled)) > 0 {
		requests, err = e.findParent(ctx)
		if err != nil {
			return err
		}
	}
	says, err := e.fullest(ctx, requests)
	if widening != "" && statusOf(err)/100 == 4 {
		e.query = needed
		e.Notes = append(e.Notes, "The API refused "+widening+", which its document offers, so it may list only some records.")
		says, err = e.fullest(ctx, requests)
	} else if widening != "" {
		e.Notes = append(e.Notes, "It asks with "+widening+", as the API may list only some records otherwise.")
	}
	if err != nil {
		return err
	}
	e.record = e.schemaAt(says.list.path)
	e.listing, err = e.findPaging(ctx, says)
	if err != nil {
		return err
	}
	e.source = e.listing.source
	if e.parent != nil {
		err = e.sampleDetails(ctx, requests)
	} else {
		e.whole = e.listing.read
		e.addRows(nil, e.whole)
	}
	if err == nil && e.whole.Records() == 0 && len(e.record.Properties()) == 0 && !isScalar(e.record) {
		return errors.New("it has no records, and the document does not say what their fields would be")
	}
	return err
}

func (e *endpoint) addRows(values []string, read *Reading) {
	for _, text := range read.kept {
		e.rows = append(e.rows, row{values, read.notation.Parse(text)})
	}
}

// queries returns the parameters that the endpoint must get, and those that keep it from leaving records out by default.
func (e *endpoint) queries() (needed, widening string, err error) {
	needed = strings.ReplaceAll(e.Typed, " ", "%20")
	if withoutParams(needed, isSecretParam) != withoutParams(needed, func(_, _ string) bool { return false }) {
		return "", "", errors.New("a secret in -filter would be written to the file; put that parameter in the API's address instead")
	}
	given, _ := url.ParseQuery(needed + "&" + e.survey.server.url.RawQuery)
	add := func(query *string, name, value string) {
		*query = strings.TrimPrefix(*query+"&"+withParam("", name, value)[1:], "&")
	}
	for _, p := range e.Query {
		isState := stateNames.names(p.Name) && len(p.Choices) == 0
		switch all := slices.IndexFunc(p.Choices, func(choice string) bool { return strings.EqualFold(choice, "all") }); {
		case given.Has(p.Name) || e.survey.server.sends(p.Name):
		case all >= 0 && p.Required:
			add(&needed, p.Name, p.Choices[all])
		case p.Required && len(p.Choices) == 1:
			add(&needed, p.Name, p.Choices[0])
		case p.Required && p.Default != "":
			add(&needed, p.Name, p.Default)
		case p.Required && (pageNames.names(p.Name) || offsetNames.names(p.Name) && p.Kind != apidoc.Instant || sizeNames.names(p.Name)):
			add(&needed, p.Name, firstValue(p))
		case p.Required:
			return "", "", fmt.Errorf("it needs a value for %s; give one as in -filter='%s?%[1]s=VALUE'", p.Name, e.shown())
		case all >= 0 && p.Default != p.Choices[all]:
			add(&widening, p.Name, p.Choices[all])
		case isState && slices.Contains(words(p.Description), "all") && slices.Contains(words(p.Description), "open"):
			add(&widening, p.Name, "all")
		case p.Name == "all" && p.Default != "true":
			add(&widening, p.Name, "true")
		case stateNames.names(p.Name) && p.Default != "" && !strings.EqualFold(p.Default, "all"):
			e.noteInDraft(fmt.Sprintf("By the document, it lists only the records whose %s is %.50q, unless the URL says otherwise.", p.Name, p.Default))
		}
	}
	return needed, widening, nil
}

// sends reports whether r has a secret parameter of that name.
func (r *request) sends(name string) bool {
	return r.auth != nil && r.auth.Query == name || slices.ContainsFunc(r.query, func(p providers.Param) bool { return p.Name == name })
}

// at is the server's request, for another URL on it.
func (s *survey) at(address string) (*request, error) {
	r := *s.server
	var err error
	r.url, err = parseURL(address)
	return &r, err
}

// open reads a first page. Its records are where the document says, if the response bears that out.
func (e *endpoint) open(ctx context.Context, address string) (*guesser, error) {
	r, err := e.survey.at(address)
	if err != nil {
		return nil, err
	}
	first, err := e.firstPage(ctx, r.unpaged(address), r.url)
	if err != nil {
		return nil, err
	}
	path, isStated := e.statedRecords(first.list.document)
	if strings.TrimSpace(first.text) == "null" { // as many APIs write an empty list
		e.Format, first.options.Format = format.JSON, format.JSON
		first.list, path, isStated = list{notation: format.JSON.Notation()}, tree.Path{tree.EveryItem}, true
	} else if e.Format == format.Text {
		return nil, errors.New("the response is plain text, which has no records")
	}
	if isStated && e.Format == format.JSON {
		first.list = list{notation: first.list.notation, document: first.list.document, path: path}
		first.list.count = countOf(first.list.records())
		if err := e.takeRecords(&first, first.list.String()); err != nil {
			return nil, err
		}
	}
	return guessPaging(&first), nil
}

func (e *endpoint) statedRecords(response tree.Node) (path tree.Path, ok bool) {
	if !e.IsList {
		// One that only wraps a list further in is for the sample to see through.
		isRecord := strings.HasSuffix(e.Path, "}") || e.Record.Property("id").Kind != apidoc.Unknown
		for member := range response.Children() {
			if isRecord && isScalar(e.Record.Property(member.Name)) {
				return nil, response.Kind == tree.Object
			}
		}
		return nil, false
	}
	for _, name := range e.Wrapper {
		path = path.To(name)
	}
	for n := range path.In(response) {
		ok = n.Kind == tree.Array || len(path) > 0 && n.Value.IsNull()
	}
	return path.Then(tree.EveryItem), ok
}

// schemaAt describes the records at a path of the response.
func (e *endpoint) schemaAt(path tree.Path) *apidoc.Schema {
	if e.Format != format.JSON {
		return &apidoc.Schema{}
	}
	if e.IsList {
		if !slices.Equal(path.Names(), e.Wrapper) {
			e.Notes = append(e.Notes, "The records are not where the document says, so the draft goes by the sample.")
		}
		return e.Record
	}
	schema := e.Record
	for _, step := range path {
		if step.Selector == "" {
			schema = schema.Property(step.Name)
		} else {
			schema = schema.Item()
		}
	}
	return schema
}

// draft drafts the tables, and completes the source.
func (e *endpoint) draft(ctx context.Context, taken []string) error {
	if err := e.draftControl(); err != nil {
		return err
	}
	e.describe()
	e.setting.taken, e.setting.stated = taken, e
	e.Draft.Tables, e.Fields = e.whole.draftTables(e.setting)
	table := e.Draft.Tables[0]
	if e.survey.doc.OData > 0 {
		keepSpelling(table, e.Fields)
	}
	if e.source.More.IgnoreStatus != 0 { // under which no key would count as missing
		table.Mode = providers.Replace
	} else if table.Mode == providers.Merge && len(e.Warnings) == 0 { // else a record may only be on a page that is not read
		table.OnMissing = "delete"
		if e.listing.pagination == nil && e.IsList {
			e.Draft.Comments = append(e.Draft.Comments, "No paging was found: should the API cut the list short one day, on_missing would delete the rest.")
		}
	}
	// Until a sweep, a list under a cursor keeps its deleted records, whose details could not be fetched.
	// Details that take one request each would save none.
	if len(e.needed) == 0 && (e.parent == nil || e.listing.pagination != nil) {
		if _, changes := e.whole.changes(table); len(changes) > 0 {
			e.draftCursor(ctx, e.listing, table, e.offers())
		}
	}
	return ctx.Err()
}

// offers returns the parameters by which the document says that changes can be asked for.
func (e *endpoint) offers() (offers []offer) {
	if e.survey.doc.OData == 4 {
		return odataOffers(e.listing.says.url.Query())
	}
	offers = e.listing.offers()
	for _, p := range e.Query {
		ofChanges := changeWords.within(p.Name) || changeWords.within(p.Description) && !creationWords.within(p.Description)
		i := slices.IndexFunc(offers, func(o offer) bool { return o.Param == p.Name })
		if i >= 0 {
			offers[i].ofChanges = ofChanges
		} else if isSince(p.Name) && p.Kind != apidoc.Int32 && p.Kind != apidoc.Int64 && !e.listing.request.url.Query().Has(p.Name) {
			offers = append(offers, offer{drafting.Cursor{Param: p.Name}, ofChanges})
		}
	}
	return offers
}

// report adds what was drafted for e to the survey's result.
func (s *survey) report(e *endpoint, label string) {
	table := e.Draft.Tables[0]
	name := address.Source.Named(label).String()
	facts := string(table.Mode)
	if len(table.Key) > 0 {
		facts += ", key " + strings.Join(table.Key, " + ")
	}
	into := each.Map(e.Draft.Tables, func(t *config.DraftTable) string { return address.Table.Named(t.Label).String() })
	into[0] += " (" + facts + ")"
	s.Notes = append(s.Notes, fmt.Sprintf("%s: %s, %s sampled", name, e.shown(), say.Count(e.whole.Records(), "record")))
	notes := append([]string{"Loads " + strings.Join(into, ", ") + "."}, e.Notes...)
	for _, t := range e.Draft.Tables {
		if t.Comment != "" {
			notes = append(notes, t.Comment)
		}
		for _, column := range t.Columns {
			if column.Comment != "" {
				notes = append(notes, column.Name+": "+column.Comment)
			}
		}
	}
	for _, note := range notes {
		s.Notes = append(s.Notes, "  "+note)
	}
	for _, warning := range e.Warnings {
		s.Warnings = append(s.Warnings, name+": "+warning)
	}
	table.Comment = s.project.Secrets.Scrub(strings.TrimSpace(strings.Join(append(e.Draft.Comments, table.Comment), " ")))
	for _, field := range e.Fields {
		field.Example = s.project.Secrets.Scrub(field.Example)
		s.Fields = append(s.Fields, field)
	}
	s.Draft.Tables = append(s.Draft.Tables, e.Draft.Tables...)
	s.Records, s.Pages, s.Partial = s.Records+e.whole.Records(), s.Pages+e.whole.Pages, s.Partial || e.whole.partial
}
