package discover

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
)

// findRecords works out where a document that is one tree has its records.
func (d *discovery) findRecords(first *firstPage) error {
	notation := d.Format.Notation()
	root, given := notation.Parse(first.text), d.opts.Records
	if given == "" {
		first.list = findLists(notation, root, d.setting.name)[0]
		if err := d.refuseFailure(first.list, first.text); err != nil {
			return err
		}
	} else {
		first.list = listAt(notation, root, given)
		if !first.list.isAt(given) {
			return d.takeRecords(first, given)
		}
	}
	first.list.findHeader(d.opts.NoHeader)
	return d.takeRecords(first, first.list.String())
}

// isAt reports whether the list's path says all that a text does, which may have a filter.
func (l list) isAt(text string) bool {
	return strings.TrimSuffix(text, "[*]") == strings.TrimSuffix(l.write(l.path), "[*]") && !l.notation.Elements
}

// findLines is findRecords for a format with a record on each line.
func (d *discovery) findLines(first *firstPage) error {
	notation := d.Format.Notation()
	first.list = list{notation: notation}
	if d.opts.Records != "" {
		first.list = listAt(notation, tree.Node{}, d.opts.Records)
	} else if !notation.Tabular && !notation.Verbatim {
		var lines []tree.Node
		for _, text := range firstOf(recordsIn(first.text, format.Options{Format: d.Format})) {
			lines = append(lines, notation.Parse(text))
		}
		d.setting.inRecord = intoWrappers(lines)
		if judgeFirstLine(linesOf(slices.Values(lines))) == isHeader && !d.opts.NoHeader {
			d.warnInDraft("the first line looks like a header, but loads as a row; leave it out with where in the table", nil)
		}
	}
	return d.takeRecords(first, d.opts.Records)
}

// takeRecords settles on the first page's list, whose path is written as records.
func (d *discovery) takeRecords(first *firstPage, records string) (err error) {
	d.setting.take(first.list)
	if inRecord := d.setting.inRecord; inRecord != nil {
		d.setting.rows = "@" + first.list.notation.Absolute(inRecord)[1:]
		d.setting.placing, d.setting.memberName = scattered, memberNameOf(inRecord)
	}
	first.options.Records = nil
	if records != "" {
		first.options.Records, err = first.options.ParsePath(records)
		if err != nil {
			return fmt.Errorf("-records: %w", err)
		}
	}
	return first.options.Check()
}

// take notes how the rows of the top table lie in their document.
func (s *setting) take(l list) {
	s.placing, s.memberName = l.placing(), ""
	if l.notation != nil && l.notation.Enveloped && !l.notation.Elements {
		s.header, s.memberName = l.header, memberNameOf(l.path)
	}
}

// memberNameOf is the attribute of row that has the name which a wildcard at the end of p stands for.
func memberNameOf(p tree.Path) string {
	switch last := len(p) - 1; {
	case last >= 0 && p[last] == tree.EveryMember:
		return "key"
	case last > 0 && p[last-1] == tree.EveryMember && p[last].Many():
		return "outer_key"
	}
	return ""
}

// settleRecords ends the choice of the records, once it is known whether the document is a page of several.
func (d *discovery) settleRecords(first *firstPage, paged bool) error {
	if owner := first.list.owner; owner != nil && !paged {
		first.list = *owner
		if err := d.takeRecords(first, owner.String()); err != nil {
			return err
		}
	}
	if d.opts.Name == "" && (d.opts.Records != "" || d.setting.name == unnamed) {
		d.setting.name = cmp.Or(first.list.name(), d.setting.name)
	}
	d.noteLeftOut(first.list, paged)
	return nil
}

// newReading starts a survey of the records as they have been chosen.
func (d *discovery) newReading(mostPages int) *Reading {
	read := NewReading(d.Format, mostPages)
	read.rows = d.setting.inRecord
	if !read.notation.Tabular {
		read.root.nameSlots(d.setting.header)
	}
	return read
}

// firstOf collects as many of a list as it takes to tell what they are like.
func firstOf[T any](items iter.Seq[T]) (first []T) {
	const enough = 200
	for item := range items {
		first = append(first, item)
		if len(first) == enough {
			break
		}
	}
	return first
}
