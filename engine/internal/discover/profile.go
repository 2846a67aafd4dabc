package discover

import (
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/google/uuid"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

// A profile is what the scalars at one path have in common. Its readings
// begin as possible, and a single value rules one out.
type profile struct {
	filled             int
	kind               schema.RawKind
	mixed              bool
	longest            int // in UTF-16 units
	hasNUL             bool
	hasUpper, hasLower bool // among what could be a key
	notBit             bool
	notGUID            bool
	notClock           bool
	notInteger         bool
	least, most        int64 // of the whole parts
	signed, negative   bool  // some value has a plus sign, or a minus
	spellings          spellings
	exponent           bool
	point              numberReading
	comma              numberReading
	dates              []dateReading
	hasClock           bool
	hasOffset          bool
	distinct           map[uint64]struct{} // of what could be a key, until one repeats
}

type numberReading struct {
	ruledOut     bool
	whole, scale int
	grouped      bool
}

type dateReading struct {
	format    string
	converter *schema.Converter
}

var (
	pointNumber    = lazy.Regexp(`^-?(|0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$`)
	commaNumber    = lazy.Regexp(`^-?(|0|[1-9]\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$`)
	exponentNumber = lazy.Regexp(`^[-+]?(\d(\.\d+)?|\.\d+)[eE][-+]\d\d?$|^[-+]?\d\.\d+[eE]\d\d?$`)
	clock          = lazy.Regexp(`^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?$`)
	withClock      = lazy.Regexp(`[:(]|\d[Tt ]\d`)
	dateReadings   = newDateReadings()
	seed           = maphash.MakeSeed()
)

// newDateReadings lists the known spellings first, then those that need a format.
func newDateReadings() []dateReading {
	formats := []string{"", "%a %b %d %H:%M:%S %z %Y"}
	for _, day := range []string{"%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"} {
		for _, time := range []string{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
			formats = append(formats, day+time)
		}
	}
	return each.Map(formats, func(format string) dateReading {
		converter, err := schema.NewConverter(schema.Type{Kind: schema.DateTimeOffset, Scale: timeScale}, schema.Spelling{Format: format})
		if err != nil {
			panic(err)
		}
		return dateReading{format, converter}
	})
}

func (p *profile) add(raw schema.Raw, name string, untyped bool) {
	p.longest = max(p.longest, len(utf16.Encode([]rune(raw.Text))))
	text := raw.Text
	if untyped {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		return
	}
	p.filled++
	if p.filled == 1 {
		p.kind, p.least, p.most, p.dates = raw.Kind, math.MaxInt64, math.MinInt64, slices.Clone(dateReadings)
		if keyWords.ends(name) || idWords.names(name) {
			p.distinct = map[uint64]struct{}{}
		}
	}
	p.mixed = p.mixed || raw.Kind != p.kind
	p.hasNUL = p.hasNUL || strings.Contains(text, "\x00")
	p.notBit = p.notBit || !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
	p.notGUID = p.notGUID || !isGUID(text)
	p.notClock = p.notClock || !clock.MatchString(text)
	p.addNumber(text, raw.Kind)
	p.addDate(text)
	if p.distinct != nil {
		p.hasUpper = p.hasUpper || strings.ContainsFunc(text, unicode.IsUpper)
		p.hasLower = p.hasLower || strings.ContainsFunc(text, unicode.IsLower)
		// A GUID is the same in either case, and SQL Server ignores spaces at the end of a key.
		if !p.notGUID {
			text = strings.ToLower(text)
		}
		p.distinct[maphash.String(seed, strings.TrimSpace(text))] = struct{}{}
		if len(p.distinct) < p.filled {
			p.distinct = nil
		}
	}
}

func (p *profile) addNumber(text string, kind schema.RawKind) {
	if p.point.ruledOut && p.comma.ruledOut {
		return
	}
	if unsigned, ok := strings.CutPrefix(text, "+"); ok && unsigned != "" && !strings.ContainsAny(unsigned[:1], "+-") {
		p.signed, text = true, unsigned
	}
	p.negative = p.negative || text[0] == '-'
	whole, _, _ := strings.Cut(text, ".")
	i, err := strconv.ParseInt(whole, 10, 64)
	p.least, p.most = min(p.least, i), max(p.most, i)
	p.notInteger = p.notInteger || err != nil || strconv.FormatInt(i, 10) != text
	if !p.notInteger { // the common case, without patterns
		p.point.whole = max(p.point.whole, countDigits(text))
		p.comma.whole = p.point.whole
		return
	}
	if !p.point.ruledOut && strings.ContainsAny(text, "eE") && (kind == schema.Number || exponentNumber.MatchString(text)) {
		f, err := strconv.ParseFloat(text, 64)
		p.exponent, p.comma.ruledOut, p.point.ruledOut = true, true, err != nil || math.Abs(f) < 1e-300
		return
	}
	if kind == schema.Text {
		p.spellings.add(text)
	}
	p.point.add(text, pointNumber)
	p.comma.add(text, commaNumber)
}

func (r *numberReading) add(text string, syntax *lazy.Pattern) {
	if r.ruledOut {
		return
	}
	parts := syntax.FindStringSubmatch(text)
	r.ruledOut = parts == nil || countDigits(text) == 0
	if !r.ruledOut {
		whole := countDigits(parts[1])
		r.whole, r.scale, r.grouped = max(r.whole, whole), max(r.scale, len(parts[2])), r.grouped || whole < len(parts[1])
	}
}

// spellings are the first decimals of a column, as they were written.
type spellings map[string]bool

func (s *spellings) add(text string) {
	const most, longest = 1000, 12
	if *s == nil {
		*s = spellings{}
	}
	if len(*s) < most && len(text) <= longest && strings.Contains(text, ".") {
		(*s)[strings.Clone(text)] = true
	}
}

// countOn reports whether the digits after the point count on their own, as
// those of releases and sections do: 1.10 stands beside 1.1 or 1.9.
func (s spellings) countOn() bool {
	for text := range s {
		short := strings.TrimRight(text, "0")
		stem, isTenth := strings.CutSuffix(text, ".10")
		if short != text && !strings.HasSuffix(short, ".") && s[short] || isTenth && s[stem+".9"] {
			return true
		}
	}
	return false
}

func (p *profile) addDate(text string) {
	if len(p.dates) == 0 {
		return
	}
	if countDigits(text) == len(text) { // 20261224 is more often a number
		p.dates = nil
	}
	p.dates = slices.DeleteFunc(p.dates, func(r dateReading) bool {
		v, err := r.converter.Convert(schema.Raw{Kind: schema.Text, Text: text})
		p.hasOffset = p.hasOffset || v.Offset != 0
		return err != nil
	})
	p.hasClock = p.hasClock || withClock.MatchString(text)
}

func isGUID(text string) bool {
	return len(text) == len(uuid.Nil.String()) && uuid.Validate(text) == nil
}
