package sqlrun

import "github.com/decant/decant/providers"

// finalRows keeps a source's error from being taken for a passing fault of
// the database.
type finalRows struct{ providers.Rows }

func (r finalRows) Of(target int) Batches {
	return func(yield func([]providers.Row, error) bool) {
		for rows, err := range r.Rows.Of(target) {
			if err != nil {
				yield(nil, sourceError{final{err}})
				return
			}
			if !yield(rows, nil) {
				return
			}
		}
	}
}

func (r finalRows) Wait() (providers.Arrival, error) {
	arrival, err := r.Rows.Wait()
	if err != nil {
		return arrival, sourceError{final{err}}
	}
	return arrival, nil
}

// sourceError is an error of the rows, which is no fault of any table.
type sourceError struct{ final }

func (e sourceError) Unwrap() error { return e.final }

type noRows struct{}

func (noRows) Of(int) Batches                   { return func(func([]providers.Row, error) bool) {} }
func (noRows) Wait() (providers.Arrival, error) { return providers.Arrival{}, nil }
