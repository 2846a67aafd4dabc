package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// These benchmarks read a page of orders with this package and with the library
// that could replace a part of it. Each must find the same values.

const (
	jsonOrder = `{"id":%d,"reference":"6f9619ff-8b86-d011-b42d-%012[1]x","status":"shipped","paid":true,"total":%[1]d.50,"currency":"EUR",` +
		`"created_at":"2026-03-01T10:15:00Z","note":"Leave it at the side door, please",` +
		`"customer":{"name":"Customer %[1]d","email":"customer%[1]d@shop.example","address":{"city":"Zürich","country":"CH"}},` +
		`"items":[{"sku":"A-%[1]d","qty":1,"price":9.99},{"sku":"B-%[1]d","qty":2,"price":19.99},{"sku":"C-%[1]d","qty":3,"price":0.50}]}`
	xmlOrder = `<order><id>%d</id><reference>6f9619ff-8b86-d011-b42d-%012[1]x</reference><status>shipped</status><paid>true</paid>` +
		`<total>%[1]d.50</total><currency>EUR</currency><created_at>2026-03-01T10:15:00Z</created_at><note>Leave it at the side door, please</note>` +
		`<customer><name>Customer %[1]d</name><email>customer%[1]d@shop.example</email><address><city>Zürich</city><country>CH</country></address></customer>` +
		`<items><item sku="A-%[1]d" qty="1" price="9.99"/><item sku="B-%[1]d" qty="2" price="19.99"/><item sku="C-%[1]d" qty="3" price="0.50"/></items></order>`
	orderPaths = "id reference status paid total currency created_at note customer.name customer.email customer.address.city customer.address.country"
)

func orders(start, order, between, end string) string {
	var all []string
	for id := range 1000 {
		all = append(all, fmt.Sprintf(order, 1_000_000+id))
	}
	return start + strings.Join(all, between) + end
}

// A contender returns the total length of the values that it finds in the page.
type contender struct {
	name string
	read func() (int, error)
}

func compare(b *testing.B, page string, contenders ...contender) {
	want, _ := contenders[0].read()
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(page)))
			b.ReportAllocs()
			for b.Loop() {
				if got, err := c.read(); err != nil || got != want || got == 0 {
					b.Fatalf("found %d bytes of values, want %d: %v", got, want, err)
				}
			}
		})
	}
}

func ours(b *testing.B, q query, page string) func() (int, error) {
	o, selector, err := q.compile(b)
	if err != nil {
		b.Fatal(err)
	}
	data := []byte(page)
	return func() (size int, err error) {
		for doc, openErr := range format.Open(format.Input{Body: bytes.NewBuffer(data)}, o) {
			if openErr != nil {
				return 0, openErr
			}
			err = doc.Select(selector, func(row *format.Row) error {
				for _, value := range row.Values {
					size += len(value.Text)
				}
				return nil
			}, func(format.Record) error { return nil })
		}
		return size, err
	}
}

func BenchmarkJSONBesideGJSON(b *testing.B) {
	page, paths := orders(`{"data":[`, jsonOrder, ",", "]}"), strings.Fields(orderPaths)
	withGJSON := func(read func(order gjson.Result, found func(gjson.Result))) func() (int, error) {
		return func() (size int, err error) {
			if !gjson.Valid(page) {
				return 0, errors.New("invalid")
			}
			found := func(value gjson.Result) { size += len(strings.Trim(value.Raw, `"`)) }
			gjson.Get(page, "data").ForEach(func(_, order gjson.Result) bool { read(order, found); return true })
			return size, nil
		}
	}
	byPath := func(order gjson.Result, found func(gjson.Result)) {
		for _, path := range paths {
			found(order.Get(path))
		}
	}
	// The most that gjson could do: one walk, and no names to look up.
	var inOneWalk func(gjson.Result, func(gjson.Result))
	inOneWalk = func(object gjson.Result, found func(gjson.Result)) {
		object.ForEach(func(_, member gjson.Result) bool {
			if member.IsObject() {
				inOneWalk(member, found)
			} else if !member.IsArray() {
				found(member)
			}
			return true
		})
	}
	compare(b, page,
		contender{"ours", ours(b, query{records: "$.data[*]", columns: paths}, page)},
		contender{"gjson by path", withGJSON(byPath)},
		contender{"gjson in one walk", withGJSON(inOneWalk)})
}

func BenchmarkValidatingJSON(b *testing.B) {
	page := orders(`{"data":[`, jsonOrder, ",", "]}")
	valid := func(isValid func() bool) func() (int, error) {
		return func() (int, error) {
			if !isValid() {
				return 0, errors.New("invalid")
			}
			return len(page), nil
		}
	}
	value := jsontext.Value(page)
	compare(b, page,
		contender{"ours", valid(func() bool { _, err := jsonscan.Validate(page, 2); return err == nil })},
		contender{"gjson", valid(func() bool { return gjson.Valid(page) })},
		contender{"jsontext", valid(func() bool { return value.IsValid(jsontext.AllowDuplicateNames(true)) })})
}

func BenchmarkXMLBesideXMLQuery(b *testing.B) {
	page, paths := orders("<orders>", xmlOrder, "\n", "</orders>"), strings.Fields(strings.ReplaceAll(orderPaths, ".", "/"))
	q := query{Options: format.Options{Format: format.XML}, records: "/orders/order", columns: paths}
	var compiled []*xpath.Expr
	for _, path := range paths {
		compiled = append(compiled, xpath.MustCompile(path))
	}
	sizeOf := func(order *xmlquery.Node) (size int) {
		for _, path := range compiled {
			size += len(xmlquery.QuerySelector(order, path).InnerText())
		}
		return size
	}
	whole := func() (size int, err error) {
		document, err := xmlquery.Parse(strings.NewReader(page))
		if err != nil {
			return 0, err
		}
		for _, order := range xmlquery.Find(document, q.records) {
			size += sizeOf(order)
		}
		return size, nil
	}
	streamed := func() (size int, err error) {
		parser, err := xmlquery.CreateStreamParser(strings.NewReader(page), q.records)
		for err == nil {
			var order *xmlquery.Node
			order, err = parser.Read()
			if err == nil {
				size += sizeOf(order)
			}
		}
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		return 0, err
	}
	compare(b, page,
		contender{"ours", ours(b, q, page)}, contender{"xmlquery", whole},
		contender{"ours streamed", ours(b, q.streamed(), page)}, contender{"xmlquery streamed", streamed})
}
