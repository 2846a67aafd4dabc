package config

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// DeleteLimit is max_deleted. A run is within it when it keeps to either Rows or Share.
type DeleteLimit struct {
	Rows  int64
	Share *big.Rat // of the rows that there were; nil for a count
	// Text is the limit in its plain spelling, such as 100 or 20%.
	Text string
	// IsDefault is set for the limit that on_missing brings.
	IsDefault bool
}

// HasGuards reports whether t has min_rows or max_deleted.
func (t *Table) HasGuards() bool { return t.MinRows > 0 || t.MaxDeleted != nil }

// HasCheckQuery reports whether one of t's checks is a query.
func (t *Table) HasCheckQuery() bool {
	return slices.ContainsFunc(t.Checks, func(check *Check) bool { return check.Query != nil })
}

func (t *tableBlock) readGuards() {
	t.MinRows = int64(t.Integer("min_rows"))
	const wanted = `a number of rows such as 100, or a share up to "100%" such as "20%"`
	t.MaxDeleted = parsed(t.block, t.schema.Argument("max_deleted"), wanted, parseDeleteLimit)
	if t.MaxDeleted == nil && t.OnMissing != "" {
		t.MaxDeleted = &DeleteLimit{Rows: 10, Share: big.NewRat(1, 2), Text: "50%", IsDefault: true}
	}
}

var percentage = lazy.Regexp(`^(\d{1,3}(?:\.\d{1,6})?) ?%$`)

func parseDeleteLimit(text string) (*DeleteLimit, bool) {
	match := percentage.FindStringSubmatch(text)
	if match == nil {
		rows, err := strconv.ParseInt(text, 10, 64)
		return &DeleteLimit{Rows: rows, Text: strconv.FormatInt(rows, 10)}, err == nil && rows >= 0
	}
	share, _ := new(big.Rat).SetString(match[1] + "e-2") // the pattern admits only numbers
	limit := &DeleteLimit{Text: strings.ReplaceAll(text, " ", "")}
	if share.Sign() > 0 {
		limit.Share = share
	}
	return limit, share.Cmp(big.NewRat(1, 1)) <= 0
}
