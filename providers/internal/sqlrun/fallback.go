package sqlrun

import (
	"errors"
	"fmt"
)

// approach is a way to refresh a family in place. Each is tried only after the
// one before it has met an obstacle, and was rolled back.
type approach int

const (
	// usual removes last where a row that stays may refer to one that goes.
	usual approach = iota
	// removeFirst frees the unique values of the rows that are gone.
	removeFirst
	// deleteAll is an ordinary Replace.
	deleteAll
)

// fallback is the approach that a family has come to, and the error that ended the usual one.
type fallback struct {
	approach approach
	cause    error
}

// obstacle is an error in publishing a family, which another approach may avoid.
type obstacle struct {
	error
	root *table
}

func (o obstacle) Unwrap() error { return o.error }

// errNoUpdate marks an UPDATE that the login may not make.
var errNoUpdate = errors.New("a refresh in place needs the UPDATE permission on the table")

// fallBack moves the family that err is about on to its next approach. If there
// is none, it returns the error for the load.
func (r *Runner) fallBack(fallbacks map[int]fallback, err error) error {
	blocked, ok := errors.AsType[obstacle](err)
	if !ok {
		return err
	}
	root := blocked.root
	last := fallbacks[root.number]
	switch {
	case last.approach == deleteAll:
		return fmt.Errorf("%w\nDeleting its rows and inserting them again failed too: %w", last.cause, err)
	case last.approach == removeFirst:
		err = last.cause
	case errors.Is(err, errNoUpdate):
	case root.refersToItself() && r.Backend.Refusal(err) == RepeatedKey:
		fallbacks[root.number] = fallback{removeFirst, err}
		return nil
	default:
		return err
	}
	if lost := lostByDeleting(root); lost != "" {
		return fmt.Errorf("%w\nDeleting its rows and inserting them again would lose %s", err, lost)
	}
	fallbacks[root.number] = fallback{deleteAll, err}
	return nil
}

// warning is empty unless the family's rows were all deleted.
func (f fallback) warning(root *table) string {
	if f.approach != deleteAll {
		return ""
	}
	reason := "a new row takes the unique value of a row that others refer to"
	if errors.Is(f.cause, errNoUpdate) {
		reason = "this login lacks the UPDATE permission"
	}
	return fmt.Sprintf("%s could not be refreshed in place, because %s. Its rows were deleted and inserted again", root.Table.Name, reason)
}
