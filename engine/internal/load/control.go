package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Control is a source's control rows. A source without any has one row with no fields.
type Control struct {
	Columns []string
	Rows    []ControlRow

	declared *config.Control // nil without a control
	key      []string        // in lower case and in order, so that respelling the query keeps the checkpoints
}

// ReadControl reads the control rows whole. db is needed only for a query.
func ReadControl(ctx context.Context, declared *config.Control, db providers.Database, run providers.Run, secrets *secret.Set) (*Control, error) {
	if declared == nil {
		return &Control{Rows: make([]ControlRow, 1)}, nil
	}
	control, rows := &Control{declared: declared}, declared.Rows
	if declared.Query != nil {
		var err error
		if rows, err = control.query(ctx, declared.Query, db, run); err != nil {
			return nil, fmt.Errorf("the control query failed: %w", err)
		}
	}
	for _, row := range rows {
		for _, field := range row {
			if !control.has(field.Name) {
				control.Columns = append(control.Columns, field.Name)
			}
		}
	}
	declared.Conceal(rows, secrets)
	control.Rows = pack(rows)
	if err := declared.CheckColumns(control.Columns); err != nil {
		return nil, err
	}
	if declared.Changed != "" && !control.has(declared.Changed) && len(control.Columns) > 0 {
		return nil, fmt.Errorf("changed names %q, and the control rows have only %s", declared.Changed, strings.Join(control.Columns, ", "))
	}
	key := declared.Key
	if len(key) == 0 {
		// A tenant whose secret is rotated is still the same tenant.
		key = slices.DeleteFunc(slices.Clone(control.Columns), declared.LogsInWith)
	}
	for _, name := range key {
		if !control.has(name) && len(control.Columns) > 0 {
			return nil, fmt.Errorf("the control key names %q, and the control rows have only %s", name, strings.Join(control.Columns, ", "))
		}
	}
	control.key = each.Map(key, strings.ToLower)
	slices.Sort(control.key)
	return control, nil
}

func (c *Control) query(ctx context.Context, query *config.SQL, db providers.Database, run providers.Run) (rows [][]providers.Field, err error) {
	statement, err := query.Render(db, providers.Scope{Run: run})
	if err != nil {
		return nil, err
	}
	header := func(columns []string) error {
		for _, name := range columns {
			if name != "" && c.has(name) {
				return fmt.Errorf("it returns two columns named %q: rename one with AS", name)
			}
			c.Columns = append(c.Columns, name)
		}
		return nil
	}
	err = db.Query(ctx, statement, header, func(values []schema.Raw) error {
		row := make([]providers.Field, len(values))
		for i, value := range values {
			row[i] = providers.Field{Name: c.Columns[i], Value: value}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (c *Control) has(column string) bool {
	return slices.ContainsFunc(c.Columns, func(name string) bool { return strings.EqualFold(name, column) })
}

func (c *Control) sendsAsCredential(column string) bool {
	return c.declared != nil && c.declared.SendsAsCredential(column)
}

// describe names a row for people, as in company = "A". It is empty without a control.
func (l *Layout) describe(u *unit) string {
	var parts []string
	for _, field := range l.rowOf(u).Fields() {
		switch {
		case !slices.Contains(l.control.key, strings.ToLower(field.Name)):
		case !field.Value.IsNull() && l.control.sendsAsCredential(field.Name):
			parts = append(parts, fmt.Sprintf("%s = %q", field.Name, secret.Mask))
		default:
			parts = append(parts, field.Name+" = "+spell(field.Value, l.secrets.Scrub(field.Value.Text)))
		}
	}
	return strings.Join(parts, ", ")
}

// keyOf identifies a row, and the tables named after it, in stored
// checkpoints. It is a hash, as a control row may hold anything.
func (l *Layout) keyOf(u *unit) string {
	var text []byte
	fields := l.rowOf(u).Fields()
	for _, name := range l.control.key {
		for _, field := range fields {
			if strings.EqualFold(field.Name, name) && !field.Value.IsNull() {
				text = fmt.Appendf(text, "%d:%s=%d:%s;", len(name), name, len(field.Value.Text), field.Value.Text)
			}
		}
	}
	var own []schema.Name
	for _, table := range u.tables {
		// A child always follows its parent, and may be added or removed.
		if table.Declared.NameUsesEach && !table.Declared.IsRejects && table.parent == nil {
			own = append(own, Folded(table.Definition.Name))
		}
	}
	slices.SortFunc(own, func(a, b schema.Name) int { return strings.Compare(a.String(), b.String()) })
	for _, name := range own {
		text = fmt.Appendf(text, "%d:%s.%d:%s;", len(name.Schema), name.Schema, len(name.Table), name.Table)
	}
	hash := sha256.Sum256(text)
	return hex.EncodeToString(hash[:16])
}
