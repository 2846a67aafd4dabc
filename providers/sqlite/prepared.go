package sqlite

import "io"

// statementsKept bounds the prepared statements of a run with thousands of tables.
const statementsKept = 200

// prepared keeps statements for their next use.
type prepared[Statement io.Closer] map[string]Statement

// get calls prepare only for a key that it has not seen.
func (p prepared[Statement]) get(key string, prepare func() (Statement, error)) (Statement, error) {
	if statement, ok := p[key]; ok {
		return statement, nil
	}
	if len(p) >= statementsKept {
		p.forget()
	}
	statement, err := prepare()
	if err == nil {
		p[key] = statement
	}
	return statement, err
}

func (p prepared[Statement]) forget() {
	for _, statement := range p {
		_ = statement.Close() // it repeats the statement's last error
	}
	clear(p)
}
