package conformance

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const null = "NULL"

// memoryRows is a providers.Rows.
type memoryRows struct {
	rows        [][]providers.Row
	checkpoints map[string]string
	startedFrom map[string]string
	// arrive, when set, is called once all rows of a target have been read,
	// and by Wait. It stands for the network.
	arrive func() error
	pause  time.Duration // before each batch
}

func (m *memoryRows) Of(target int) iter.Seq2[[]providers.Row, error] {
	return func(yield func([]providers.Row, error) bool) {
		for batch := range slices.Chunk(m.rows[target], 500) {
			time.Sleep(m.pause)
			if !yield(batch, nil) {
				return
			}
		}
		if _, err := m.Wait(); err != nil {
			yield(nil, err)
		}
	}
}

func (m *memoryRows) Wait() (providers.Arrival, error) {
	arrival := providers.Arrival{Checkpoints: m.checkpoints, StartedFrom: m.startedFrom}
	for _, rows := range m.rows {
		arrival.Rows = append(arrival.Rows, int64(len(rows)))
	}
	if m.arrive != nil {
		return arrival, m.arrive()
	}
	return arrival, nil
}

func lines(texts ...string) []string { return texts }

// loadOf reads rows written as values joined by |. A child's begins with its
// parent's place, from 1, and ">"; a row to Delete begins with "!".
func (f *fixture) loadOf(targets []providers.Target, lines ...[]string) providers.Load {
	f.Helper()
	source := &memoryRows{rows: make([][]providers.Row, len(targets))}
	for i, texts := range lines {
		for place, text := range texts {
			row := providers.Row{ID: int64(place + 1)}
			if len(targets[i].ParentKey) > 0 {
				var parent string
				parent, text, _ = strings.Cut(text, ">")
				row.Parent, _ = strconv.ParseInt(parent, 10, 64)
			}
			text, row.Delete = strings.CutPrefix(text, "!")
			for position, value := range strings.Split(text, "|") {
				row.Values = append(row.Values, f.value(targets[i].Table.Columns[position].Type, value))
			}
			source.rows[i] = append(source.rows[i], row)
		}
	}
	return providers.Load{Targets: targets, Rows: source}
}

func (f *fixture) value(t schema.Type, text string) schema.Value {
	f.Helper()
	if text == null {
		return schema.Value{}
	}
	converter, err := schema.NewConverter(t, schema.Spelling{DecimalSeparator: "."})
	f.must(err)
	value, err := converter.Convert(schema.Raw{Kind: schema.Text, Text: text})
	f.must(err)
	return value
}

func network(load providers.Load) *memoryRows { return load.Rows.(*memoryRows) }

// query returns a statement's header and rows, as values joined by |.
func (f *fixture) query(db providers.Database, sql string, params ...providers.Field) ([]string, error) {
	var result []string
	err := db.Query(f.Context(), providers.Statement{SQL: sql, Params: params}, func(columns []string) error {
		result = append(result, strings.Join(columns, "|"))
		return nil
	}, func(row []schema.Raw) error {
		texts := make([]string, len(row))
		for i, raw := range row {
			if texts[i] = raw.Text; raw.IsNull() {
				texts[i] = null
			}
		}
		result = append(result, strings.Join(texts, "|"))
		return nil
	})
	return result, err
}

func field(name string, kind schema.RawKind, text string) providers.Field {
	return providers.Field{Name: name, Value: schema.Raw{Kind: kind, Text: text}}
}
