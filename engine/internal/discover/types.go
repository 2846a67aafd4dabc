package discover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/schema"
)

const (
	timeScale    = 7
	maxPrecision = 38
	longestInRow = 4000 // of an NVARCHAR short of MAX
	// A count since 1970 is taken for a time from 2001 to 2099.
	earliestEpoch, latestEpoch = 1_000_000_000, 4_102_444_800
)

var (
	anyText = schema.Type{Kind: schema.NVarChar, Length: schema.Max}
	integer = schema.Type{Kind: schema.Int}

	// Values under these names are whole in one record and have a fraction in the next.
	amountWords  = slices.Concat(vocabularyOf("price amount total subtotal cost fee tax discount balance"), measureWords)
	measureWords = vocabularyOf("rate ratio percent percentage weight score rating average avg lat lng lon latitude longitude temperature")
	moneyWords   = vocabularyOf("price amount cost")
	countWords   = vocabularyOf("count cents micros")
	// Digits under these names are labels, which may gain a leading zero or a letter.
	labelWords = vocabularyOf("zip zipcode postal postcode plz phone telephone mobile fax sku ean upc gtin isbn iban code version release ref reference")
	proseWords = vocabularyOf("description body text content message comment comments note notes summary html bio details remarks")
	linkWords  = vocabularyOf("url uri href link")
	timeWords  = vocabularyOf("at time timestamp ts date created updated modified expires deleted start end since until epoch")
)

// column proposes a type that every value seen fits, with room for those not seen.
func (p *profile) column(name string, untyped bool) config.DraftColumn {
	of := func(kind schema.Kind) config.DraftColumn { return config.DraftColumn{Type: schema.Type{Kind: kind}} }
	switch {
	case p.filled == 0 && p.longest == 0 && !untyped: // it may turn out to be an object
		return config.DraftColumn{Type: anyText}
	case p.filled == 0 || p.mixed:
	case !p.notBit && (p.kind == schema.Bool || untyped):
		return of(schema.Bit)
	case !p.notGUID:
		return of(schema.UniqueIdentifier)
	case !p.notClock && timeWords.ends(name):
		return config.DraftColumn{Type: schema.Type{Kind: schema.Time, Scale: timeScale}}
	case len(p.dates) > 0:
		return p.date(name)
	case p.kind == schema.Number:
		return p.number(name, p.point, "")
	case labelWords.within(name):
	case untyped:
		return p.writtenNumber(name)
	case !p.point.ruledOut && !p.point.grouped && amountWords.within(name) && p.point.scale > 0:
		return p.number(name, p.point, "") // money is often sent as a string to keep it exact
	}
	return p.text(name, "")
}

func (p *profile) text(name, comment string) config.DraftColumn {
	wanted := 2 * p.longest
	if linkWords.ends(name) {
		wanted = max(wanted, longestInRow)
	}
	for _, length := range []int{255, 1000, longestInRow} {
		if wanted <= length && !proseWords.ends(name) {
			return config.DraftColumn{Type: schema.Type{Kind: schema.NVarChar, Length: length}, Comment: comment}
		}
	}
	return config.DraftColumn{Type: anyText, Comment: comment}
}

func (p *profile) date(name string) config.DraftColumn {
	format := p.dates[0].format
	if format != "" && len(p.dates) > 1 {
		return p.text(name, fmt.Sprintf("Day or month first? For a date, set its type and format = %q or %q.", format, p.dates[1].format))
	}
	column := config.DraftColumn{Type: schema.Type{Kind: schema.DateTime2, Scale: timeScale}, Spelling: schema.Spelling{Format: format}}
	if !p.hasClock {
		column.Type = schema.Type{Kind: schema.Date}
	} else if p.hasOffset {
		column.Type.Kind = schema.DateTimeOffset
	}
	return column
}

// writtenNumber reads text, in which the separator has to be worked out.
func (p *profile) writtenNumber(name string) config.DraftColumn {
	switch {
	case p.point.ruledOut && p.comma.ruledOut:
		return p.text(name, "")
	case p.signed && !p.negative && p.point.scale+p.comma.scale == 0: // +4930 is more likely a telephone number
		return p.text(name, "")
	case !p.negative && !isAmount(name) && p.spellings.countOn():
		return p.text(name, "As numbers, values like 1.10 and 1.1 would be the same. If they are numbers, set the type.")
	case p.point.ruledOut:
		return p.number(name, p.comma, ",")
	case !p.comma.ruledOut && (p.point.grouped || p.comma.grouped):
		return p.text(name, "Thousands or decimals? For a number, set its type and decimal_separator.")
	case p.point.grouped:
		return p.number(name, p.point, ".")
	}
	return p.number(name, p.point, "")
}

func (p *profile) number(name string, r numberReading, separator string) config.DraftColumn {
	if format := p.epochFormat(); format != "" && !isAmount(name) && timeWords.ends(strings.TrimSuffix(name, "_ms")) {
		return config.DraftColumn{Type: schema.Type{Kind: schema.DateTime2, Scale: timeScale}, Spelling: schema.Spelling{Format: format}}
	}
	if !p.notInteger && !isAmount(name) {
		return config.DraftColumn{Type: schema.Type{Kind: schema.BigInt}}
	}
	// Spare decimals, because a value with more than the column has is rounded without a word.
	t := schema.Type{Kind: schema.Decimal, Precision: 18, Scale: max(4, r.scale+2)}
	if r.scale == 0 && r.whole >= t.Precision {
		t.Scale = 0
	}
	if r.whole+4+t.Scale > t.Precision {
		t.Precision = maxPrecision
	}
	switch {
	case r.ruledOut || r.whole+t.Scale >= maxPrecision:
		return p.text(name, "")
	case p.exponent:
		t = schema.Type{Kind: schema.Float}
	}
	return config.DraftColumn{Type: t, Spelling: schema.Spelling{DecimalSeparator: separator}}
}

// isAmount takes net_price and amount_due, but not price_id or total_count.
func isAmount(name string) bool {
	return amountWords.ends(name) || moneyWords.within(name) && !keyWords.ends(name) && !countWords.within(name)
}

func isMoney(name string) bool { return isAmount(name) && !measureWords.ends(name) }

// epochFormat is how the values count from 1970, if they are all numbers that could.
func (p *profile) epochFormat() string {
	for format, perSecond := range schema.EpochFormats() {
		if p.filled > 0 && !p.point.ruledOut && !p.exponent && p.least/perSecond >= earliestEpoch && p.most/perSecond < latestEpoch {
			return format
		}
	}
	return ""
}

// measurement types the values of a series. Those sent as text are doubles, so the next
// may have any fraction or exponent.
func (p *profile) measurement(name string) config.DraftColumn {
	const exactDigits = 15
	if p.kind == schema.Text && !p.mixed && !p.point.ruledOut && !p.point.grouped && p.point.whole <= exactDigits {
		return config.DraftColumn{Type: schema.Type{Kind: schema.Float}}
	}
	return p.column(name, false)
}
