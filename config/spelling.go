package config

import (
	"cmp"
	"slices"

	"github.com/decant/decant/providers/schema"
)

// The kinds of type that a spelling applies to.
var (
	instantKinds  = []schema.Kind{schema.Date, schema.DateTime, schema.DateTime2, schema.DateTimeOffset}
	timeKinds     = slices.Concat(instantKinds, []schema.Kind{schema.Time})
	fractionKinds = []schema.Kind{schema.Decimal, schema.Float, schema.Money}
	numberKinds   = slices.Concat(fractionKinds, []schema.Kind{schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt})
)

func timeOrNumber(t schema.Type) (isTime, isNumber bool) {
	return slices.Contains(timeKinds, t.Kind), slices.Contains(numberKinds, t.Kind)
}

// readSpelling reads how dates and numbers are written, over what is inherited.
func (b *block) readSpelling(formatArgument string, inherited schema.Spelling) schema.Spelling {
	return schema.Spelling{
		Format:           cmp.Or(b.Text(formatArgument), inherited.Format),
		Zone:             cmp.Or(b.zone("timezone"), inherited.Zone),
		DecimalSeparator: cmp.Or(b.Text("decimal_separator"), inherited.DecimalSeparator),
	}
}

// spellingFor keeps of a spelling what applies to a type.
func spellingFor(t schema.Type, spelling schema.Spelling, ownFormat bool) schema.Spelling {
	isTime, isNumber := timeOrNumber(t)
	if !isTime {
		spelling.Format, spelling.Zone = "", nil
	}
	if t.Kind == schema.Time && !ownFormat { // the source's date_format is not for a time of day
		spelling.Format = ""
	}
	if !isNumber {
		spelling.DecimalSeparator = ""
	}
	return spelling
}
