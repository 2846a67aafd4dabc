package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/engine"
)

func checkSample(cmd *cli.Command) error {
	return cmp.Or(atMostOne(cmd, "sample", "sql"), atMostOne(cmd, "sample", "destroy"))
}

// presentSampledPlan keeps the samples, which hold an API's data, out of a saved plan.
func (a *app) presentSampledPlan(ctx context.Context, cmd *cli.Command, e *engine.Engine, plan *engine.Plan) error {
	e.Notify = a.warn
	samples, err := e.Sample(ctx, plan)
	if err != nil {
		return err
	}
	return a.presentPlan(cmd, plan, func() {
		if cmd.Bool("markdown") {
			a.console.SampledPlanMarkdown(plan, samples)
		} else {
			a.console.SampledPlan(plan, samples)
		}
	})
}
