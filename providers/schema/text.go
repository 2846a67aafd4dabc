package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/charmap"
)

var (
	errNUL       = errors.New(`it holds the character U+0000, which databases refuse or take for the end of the text; on_bad_row = "reject" sets such records aside`)
	errNotUTF8   = errors.New("it is not valid UTF-8; set the source's encoding")
	errNotBit    = errors.New("BIT takes true or false, 1 or 0, yes or no; use NVARCHAR for other values")
	errNotGUID   = errors.New("it is not a GUID such as 6f9619ff-8b86-d011-b42d-00c04fc964ff; use NVARCHAR for other ids")
	errNotBase64 = errors.New("it is not base64; use NVARCHAR(MAX) to keep it as text")
)

func toText(text string, t Type) (Value, error) {
	length, err := measure(text, t.Kind)
	if err != nil {
		return Value{}, err
	}
	if t.Length != Max && length > t.Length {
		unit := "characters"
		if length > utf8.RuneCountInString(text) {
			unit = "UTF-16 units (an emoji takes two)"
		}
		return Value{}, tooLong(length, unit, t)
	}
	return Value{Text: text, Valid: true}, nil
}

// measure counts text as SQL Server does. VARCHAR is held to the code page of
// the default collation, where any other character would silently become "?".
func measure(text string, kind Kind) (length int, err error) {
	if isPlainASCII(text) {
		return len(text), nil
	}
	if !utf8.ValidString(text) {
		return 0, errNotUTF8
	}
	for _, r := range text {
		if r == 0 {
			return 0, errNUL
		}
		if kind == VarChar {
			if _, ok := charmap.Windows1252.EncodeRune(r); !ok {
				return 0, fmt.Errorf("VARCHAR holds Western European text (Windows-1252) and would lose %#U; use NVARCHAR", r)
			}
		}
		length += utf16.RuneLen(r)
	}
	return length, nil
}

func tooLong(length int, unit string, t Type) error {
	wider := Type{Kind: t.Kind, Length: Max}
	advice := wider.String()
	if length <= t.longest() {
		wider.Length = length
		advice = wider.String() + " or longer"
	}
	return fmt.Errorf("it is too long: %d %s, and %s holds %d; use %s", length, unit, t, t.Length, advice)
}

func toBit(text string) (Value, error) {
	switch strings.ToLower(text) {
	case "true", "1", "yes", "1.0":
		return Value{Int: 1, Valid: true}, nil
	case "false", "0", "no", "0.0":
		return Value{Valid: true}, nil
	}
	return Value{}, errNotBit
}

func toGUID(text string) (Value, error) {
	const hyphenated = 36
	if len(text) == hyphenated+len("{}") && (text[0] != '{' || text[hyphenated+1] != '}') {
		return Value{}, errNotGUID // uuid.Parse drops any two outer characters
	}
	id, err := uuid.Parse(text)
	if err != nil {
		return Value{}, errNotGUID
	}
	if len(text) == hyphenated {
		return Value{Text: strings.ToLower(text), Valid: true}, nil
	}
	return Value{Text: id.String(), Valid: true}, nil
}

func toBinary(text string, t Type) (Value, error) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil || len(data) == 0 {
		return Value{}, errNotBase64
	}
	if t.Length != Max && len(data) > t.Length {
		return Value{}, tooLong(len(data), "bytes", t)
	}
	return Value{Text: string(data), Valid: true}, nil
}
