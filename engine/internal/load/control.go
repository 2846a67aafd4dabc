package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Control is a source's control rows. A source without any has one row with no fields.
type Control struct {
	Columns []string
	Rows    [][]providers.Field

	declared *config.Control // nil without a control
	key      []string        // in lower case and in order, so that respelling the query keeps the checkpoints
}

// ReadControl reads the control rows whole. db is needed only for a query.
func ReadControl(ctx context.Context, declared *config.Control, db providers.Database, run providers.Run, secrets *secret.Set) (*Control, error) {
	if declared == nil {
		return &Control{Rows: make([][]providers.Field, 1)}, nil
	}
	control := &Control{Rows: declared.Rows, declared: declared}
	if declared.Query != nil {
		if err := control.query(ctx, declared.Query, db, run); err != nil {
			return nil, fmt.Errorf("the control query failed: %w", err)
		}
	}
	for _, row := range control.Rows {
		for _, field := range row {
			if !control.has(field.Name) {
				control.Columns = append(control.Columns, field.Name)
			}
		}
	}
	declared.Conceal(control.Rows, secrets)
	if err := declared.CheckColumns(control.Columns); err != nil {
		return nil, err
	}
	return control, control.setKey(declared.Key)
}

func (c *Control) query(ctx context.Context, query *config.SQL, db providers.Database, run providers.Run) error {
	statement, err := query.Render(db, providers.Scope{Run: run})
	if err != nil {
		return err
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
	return db.Query(ctx, statement, header, func(values []schema.Raw) error {
		row := make([]providers.Field, len(values))
		for i, value := range values {
			row[i] = providers.Field{Name: c.Columns[i], Value: value}
		}
		c.Rows = append(c.Rows, row)
		return nil
	})
}

func (c *Control) has(column string) bool {
	return slices.ContainsFunc(c.Columns, func(name string) bool { return strings.EqualFold(name, column) })
}

func (c *Control) setKey(key []string) error {
	if len(key) == 0 {
		key = c.Columns
	}
	for _, name := range key {
		if !c.has(name) && len(c.Columns) > 0 {
			return fmt.Errorf("the control key names %q, and the control rows have only %s", name, strings.Join(c.Columns, ", "))
		}
		c.key = append(c.key, strings.ToLower(name))
	}
	slices.Sort(c.key)
	return nil
}

func (c *Control) inKey(field providers.Field) bool {
	return slices.Contains(c.key, strings.ToLower(field.Name))
}

func (c *Control) sendsAsCredential(column string) bool {
	return c.declared != nil && c.declared.SendsAsCredential(column)
}

// describe names a row for people, as in company = "A". It is empty without a control.
func (c *Control) describe(row []providers.Field, secrets *secret.Set) string {
	var parts []string
	for _, field := range row {
		switch value := secrets.Scrub(field.Value.Text); {
		case !c.inKey(field):
		case field.Value.IsNull():
			parts = append(parts, field.Name+" = null")
		case c.sendsAsCredential(field.Name):
			parts = append(parts, fmt.Sprintf("%s = %q", field.Name, secret.Mask))
		case field.Value.Kind == schema.Text:
			parts = append(parts, fmt.Sprintf("%s = %.100q", field.Name, value))
		default:
			parts = append(parts, fmt.Sprintf("%s = %.100s", field.Name, value))
		}
	}
	return strings.Join(parts, ", ")
}

// checkpointKey identifies a row, and the tables named after it, in stored
// checkpoints. It is a hash, as a control row may hold anything.
func (c *Control) checkpointKey(row []providers.Field, tables []schema.Name) string {
	hash := sha256.New()
	for _, name := range c.key {
		for _, field := range row {
			if strings.EqualFold(field.Name, name) && !field.Value.IsNull() {
				fmt.Fprintf(hash, "%d:%s=%d:%s;", len(name), name, len(field.Value.Text), field.Value.Text)
			}
		}
	}
	for _, table := range tables {
		name := Folded(table)
		fmt.Fprintf(hash, "%d:%s.%d:%s;", len(name.Schema), name.Schema, len(name.Table), name.Table)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
