package discover

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

func isScalar(s *apidoc.Schema) bool {
	return s.Kind != apidoc.Unknown && s.Kind != apidoc.Object && s.Kind != apidoc.List
}

// A describer joins what the document says of an endpoint's records to what the sample held.
type describer struct {
	*endpoint
	shortened []string // the records within them that keep only what names them
	unspread  []string // the objects that are kept as JSON
	unlinked  []string // the links that are left out
	unsent    []string // the fields that only the document has
}

func (e *endpoint) describe() {
	root, properties := e.whole.root, e.record.Properties()
	isInSample := func(p apidoc.Property) bool { return root.memberLike(p.Name) != nil }
	if root.seen == 0 {
		e.noteInDraft("The API had no records, so the columns rest on its document alone.")
		for _, p := range properties {
			root.child(tree.Object, p.Name)
		}
	} else if len(properties) > 0 && !slices.ContainsFunc(properties, isInSample) {
		e.Notes = append(e.Notes, "The records have none of the document's fields, so the draft goes by the sample.")
		e.record = &apidoc.Schema{}
	}
	d := &describer{endpoint: e}
	d.describe(root, e.record, nil)
	if len(d.shortened) > 0 {
		e.noteInDraft("Only ids and names are kept of records that have a list of their own: " + someOf(d.shortened) + ".")
	}
	if len(d.unspread) > 0 {
		e.noteInDraft("Kept as JSON: " + someOf(d.unspread) + ".")
	}
	if len(d.unlinked) > 0 {
		e.noteInDraft("Left out, as links into the API: " + someOf(d.unlinked) + ".")
	}
	// A load warns of every column that no record has.
	if len(d.unsent) > 0 {
		e.noteInDraft("No sampled record has these fields of the document, so they have no columns: " + someOf(d.unsent) + ".")
	}
}

// describe goes only as deep as the sample did, so it ends in a schema that contains itself too.
func (d *describer) describe(s *shape, stated *apidoc.Schema, at tree.Path) {
	s.stated = stated
	if d.survey.doc.OData > 0 {
		s.keepMembers(func(member *shape) bool { return !member.isODataControl() })
	}
	if s.item != nil {
		d.describe(s.item, stated.Item(), at.Then(tree.EveryItem))
	}
	if !s.isRecord() || d.keepWhole(s, at) {
		return
	}
	isReference := len(at) > 0 && d.survey.doc.IsListedApart(stated, d.Endpoint) && s.byName["id"] != nil
	if kept := d.reference(s, at); isReference && len(kept) < len(s.members) {
		s.keepMembers(func(member *shape) bool { return slices.Contains(kept, member.name) })
		d.shortened = append(d.shortened, strings.Join(at.Names(), "."))
	}
	links := d.dropLinks(s, at)
	for _, p := range stated.Properties()[:min(len(stated.Properties()), maxMembers)] {
		if member := s.memberLike(p.Name); member != nil {
			d.describe(member, p.Schema, at.To(member.name))
		} else if !isReference && !slices.Contains(links, p.Name) {
			d.unsent = append(d.unsent, strings.Join(at.To(p.Name).Names(), "."))
		}
	}
}

// reference names the members that stand for a record within another.
func (e *endpoint) reference(record *shape, at tree.Path) []string {
	kept := []string{"id"}
	for _, name := range append(slices.Clone(handles), "title") {
		if record.byName[name] != nil {
			kept = append(kept, name)
			break
		}
	}
	for _, field := range e.needed {
		if len(field) > len(at) && overlaps(field, at) {
			kept = append(kept, field[len(at)].Name)
		}
	}
	return kept
}

// memberLike allows for a document that spells a name in another letter case.
func (s *shape) memberLike(name string) *shape {
	if member := s.byName[name]; member != nil {
		return member
	}
	for _, member := range s.members {
		if member.stated == nil && strings.EqualFold(member.name, name) {
			return member
		}
	}
	return nil
}

func (s *shape) keepMembers(keep func(*shape) bool) {
	s.members = slices.DeleteFunc(s.members, func(member *shape) bool {
		if keep(member) {
			return false
		}
		delete(s.byName, member.name)
		return true
	})
}

// isODataControl reports whether a member is a word of the protocol about a record, such as its ETag.
func (s *shape) isODataControl() bool {
	return strings.Contains(s.name, "@") || strings.HasPrefix(s.name, "odata.") || s.name == "__metadata" || s.byName["__deferred"] != nil
}

// asStated gives a column the document's type, unless a sampled value would not fit it.
func (s *shape) asStated(sampled config.DraftColumn) config.DraftColumn {
	stated, p := s.stated, &s.values
	if stated == nil || stated.Kind == apidoc.Unknown || s.filledAny() == 0 && !isScalar(stated) {
		return sampled
	}
	if isScalar(stated) == (s.objects+s.arrays > 0) || !isScalar(stated) && p.filled > 0 {
		return contradicted(sampled, "The document says %s, but the sample holds other values.", stated.Kind)
	}
	of := func(kind schema.Kind, scale int) config.DraftColumn {
		return config.DraftColumn{Type: schema.Type{Kind: kind, Scale: scale}}
	}
	isUnseen := p.filled == 0
	isDate := isUnseen || len(p.dates) > 0 && p.dates[0].format == ""
	isNumber := !p.point.ruledOut && !p.point.grouped
	switch kind := stated.Kind; {
	case !isScalar(stated):
		return sampled
	case kind == apidoc.Text:
		return s.statedText(sampled)
	case kind == apidoc.Boolean && !p.notBit:
		return of(schema.Bit, 0)
	case (kind == apidoc.Int32 || kind == apidoc.Int64) && sampled.Spelling.Format != "" && !p.notInteger: // a time since 1970
		return sampled
	case kind == apidoc.Int32 && !p.notInteger && (isUnseen || p.least >= math.MinInt32 && p.most <= math.MaxInt32):
		return of(schema.Int, 0)
	case kind == apidoc.Int64 && !p.notInteger:
		return of(schema.BigInt, 0)
	case kind == apidoc.Decimal && stated.Precision == 0 && !isUnseen && !p.notInteger && idWords.ends(s.name): // JavaScript has no other number
		return of(schema.BigInt, 0)
	case kind == apidoc.Decimal && isNumber && stated.IsFloat && !isMoney(s.name):
		return of(schema.Float, 0)
	case kind == apidoc.Decimal && isNumber:
		return s.statedDecimal(sampled)
	case kind == apidoc.Float && isNumber:
		return of(schema.Float, 0)
	case kind == apidoc.GUID && !p.notGUID:
		return of(schema.UniqueIdentifier, 0)
	case kind == apidoc.Time && !p.notClock:
		return of(schema.Time, timeScale)
	case kind == apidoc.Date && isDate && !p.hasClock:
		return of(schema.Date, 0)
	case kind == apidoc.LocalTime && isDate:
		return of(schema.DateTime2, timeScale)
	case kind == apidoc.Instant && isDate:
		return of(schema.DateTimeOffset, timeScale)
	}
	return contradicted(sampled, "The document says %s, but the sample holds other values.", stated.Kind)
}

// filledAny counts the values that are not null or empty text.
func (s *shape) filledAny() int { return s.values.filled + s.objects + s.arrays }

func contradicted(sampled config.DraftColumn, format string, args ...any) config.DraftColumn {
	sampled.Comment = strings.TrimSpace(fmt.Sprintf(format, args...) + " " + sampled.Comment)
	return sampled
}

// hasStatedLength reports whether the document limits a text, and the sample keeps to that.
func (s *shape) hasStatedLength() bool {
	return s.stated != nil && s.stated.Kind == apidoc.Text && s.stated.Length > 0 && s.values.longest <= s.stated.Length
}

func (s *shape) statedText(sampled config.DraftColumn) config.DraftColumn {
	p, length := &s.values, s.stated.Length
	text := p.text(s.name, "")
	switch {
	case s.hasStatedLength() && length > longestInRow:
		text.Type = anyText
	case s.hasStatedLength():
		text.Type.Length = length
	case length > 0:
		return contradicted(text, "The document allows %d characters, but the sample has a value of %d.", length, p.longest)
	case p.filled == 0 && text.Type != anyText:
		text.Type.Length = longestInRow
	case len(p.dates) > 0 && timeWords.within(s.name): // many documents say no more of a date than that it is a string
		return sampled
	}
	return text
}

func (s *shape) statedDecimal(sampled config.DraftColumn) config.DraftColumn {
	// Without a stated scale there are decimals to spare, because a value with more is rounded.
	const spareScale = 10
	p, stated := &s.values, s.stated
	column := config.DraftColumn{Type: schema.Type{Kind: schema.Decimal, Precision: stated.Precision, Scale: stated.Scale}}
	isStated := stated.Precision > 0 && stated.Precision <= maxPrecision
	if isStated && !p.exponent && p.point.scale <= stated.Scale && max(p.point.whole, 1) <= max(stated.Precision-stated.Scale, 1) {
		return column
	}
	column.Type.Precision, column.Type.Scale = maxPrecision, max(spareScale, p.point.scale+2, min(stated.Scale, 2*spareScale))
	if p.exponent || p.point.whole+column.Type.Scale >= maxPrecision || sampled.Spelling.Format != "" {
		column = p.number(s.name, p.point, "")
	}
	if isStated {
		return contradicted(column, "The document allows %d digits with %d decimals, but the sample has more.", stated.Precision, stated.Scale)
	}
	return column
}

var plainName = lazy.Regexp(`^[A-Za-z]\w*$`)

// keepSpelling calls columns as an OData service calls its properties, so that they need no path.
func keepSpelling(table *config.DraftTable, fields []Field) {
	uses := map[string]int{}
	for _, column := range table.Columns {
		uses[collated(column.Name)]++
		if collated(column.Path) != collated(column.Name) {
			uses[collated(column.Path)]++
		}
	}
	for i := range table.Columns {
		column := &table.Columns[i]
		if !plainName.MatchString(column.Path) || len(column.Path) > longestColumn || uses[collated(column.Path)] > 1 || columnNamer().taken[collated(column.Path)] {
			continue
		}
		if at := slices.Index(table.Key, column.Name); at >= 0 {
			table.Key[at] = column.Path
		}
		if at := slices.IndexFunc(fields, func(f Field) bool { return f.Table == table.Label && f.Column == column.Name }); at >= 0 {
			fields[at].Column = column.Path
		}
		column.Name, column.Path = column.Path, ""
	}
}
