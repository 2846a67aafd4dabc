package extract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
)

// Records this large are matched lazily, and their rows are made twice.
func TestLargeRecords(t *testing.T) {
	const items = 40_000
	record := func(isXML bool, id int, lastQty string) string {
		var text strings.Builder
		for i := range items {
			qty := fmt.Sprint(i)
			if i == items-1 {
				qty = lastQty
			}
			if isXML {
				fmt.Fprintf(&text, "<items><qty>%s</qty><parts>p%d</parts></items>", qty, i)
			} else {
				fmt.Fprintf(&text, `{"qty": %q, "parts": ["p%d"]},`, qty, i)
			}
		}
		if isXML {
			return fmt.Sprintf("<o><id>%d</id>%s</o>", id, &text)
		}
		return fmt.Sprintf(`{"id": %d, "items": [%s]}`, id, strings.TrimSuffix(text.String(), ","))
	}
	last := fmt.Sprint(items - 1)
	for source, body := range map[string]string{
		"":    `[{"id": 0}, ` + record(false, 1, "bad") + "," + record(false, 2, last) + `, {"id": 3}]`,
		asXML: `<r><o><id>0</id></o>` + record(true, 1, "bad") + record(true, 2, last) + `<o><id>3</id></o></r>`,
	} {
		f := setUp(t, source, family(`on_bad_row = "reject"`))
		largestBatch := 0
		f.extractor.out.Rows = func(table int, rows []providers.Row) error {
			largestBatch = max(largestBatch, len(rows))
			return f.keep(table, rows)
		}
		f.load(body)
		if len(f.rows["orders"]) != 3 || len(f.rows["orders_rejects"]) != 1 || len(f.rows["items"]) != items || len(f.rows["parts"]) != items {
			t.Fatalf("%q: orders %q, %d rejects, %d items, %d parts", source, f.rows["orders"], len(f.rows["orders_rejects"]), len(f.rows["items"]), len(f.rows["parts"]))
		}
		order, _, _ := strings.Cut(f.rows["orders"][1], "|")
		for i := range items {
			item, rest, _ := strings.Cut(f.rows["items"][i], " ")
			if rest != fmt.Sprintf("of %s|2|%d|%[2]d", order, i) || !strings.HasSuffix(f.rows["parts"][i], fmt.Sprintf(" of %s|2|%d|p%[2]d", item, i)) {
				t.Fatalf("%q: item %d is %s, with the part %s", source, i, f.rows["items"][i], f.rows["parts"][i])
			}
		}
		if seen := f.extractor.Seen()[1]; largestBatch >= items || seen.Rows != 2*items {
			t.Errorf("%q: a batch of %d rows, and %d items seen", source, largestBatch, seen.Rows)
		}
	}
}
