package load

import (
	"slices"

	"github.com/decant/decant/config"
)

// Outlook is what a plan can tell of a Job from its control rows and checkpoints.
type Outlook struct {
	// Changed says which control rows are requested, where not all are.
	Changed string
	// Retry does so for a job with Owed.
	Retry string
	// Late are the checks that run after the last of several commits, and so undo nothing.
	Late []*config.Check
}

// Foresee sends and writes nothing. It needs no Reader, Spool or functions in job.
func Foresee(job Job) (Outlook, error) {
	var outlook Outlook
	if len(job.Owed) == 0 && job.Source.ChangedColumn() == "" && !slices.ContainsFunc(job.Source.Tables, (*config.Table).HasCheckQuery) {
		return outlook, nil
	}
	r := &run{Job: job}
	if _, err := r.prepare(); err != nil {
		return outlook, err
	}
	if job.Source.ChangedColumn() != "" {
		outlook.Changed = r.describeChanged()
	}
	if len(job.Owed) > 0 {
		outlook.Retry = r.describeRetry()
	}
	for _, check := range r.checks.once {
		if !r.commitsOnce {
			outlook.Late = append(outlook.Late, check.Check)
		}
	}
	return outlook, nil
}
