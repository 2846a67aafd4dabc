# Copy to .github/workflows/. Runs the tests of each pull request, and comments its plan.
name: decant plan

# No `paths` filter: a configuration also reads other files, such as SQL and templates.
on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: decant-plan-${{ github.ref }}
  cancel-in-progress: true

env:
  DECANT_VERSION: latest # pin a release

jobs:
  # It needs no secrets, so it runs for a fork too. Leave it out until the project has tests.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "github.com/decant/decant/cmd/decant@$DECANT_VERSION"
      - run: decant get -locked
      - run: decant test

  plan:
    # A fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "github.com/decant/decant/cmd/decant@$DECANT_VERSION"

      - run: decant get -locked
      - run: decant fmt -check -diff
      - run: decant validate

      - name: Restore the state
        uses: actions/cache/restore@v4
        with:
          path: decant.state.json
          key: decant-state-${{ github.run_id }}
          restore-keys: decant-state-

      - name: Plan
        id: plan
        run: decant plan -markdown > plan.md
        env:
          DW_URL: ${{ secrets.DW_READ_ONLY_URL }}
          API_TOKEN: not-needed-to-plan

      # A plan with errors is worth a comment too.
      - name: Comment
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        run: |
          [ -s plan.md ] || echo "decant could not make a plan. See the job's log." > plan.md
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$(wc -c < plan.md)" -gt 65000 ]; then
            { head -n 3 plan.md; echo; echo "The whole plan is in the job's summary."; } > short.md
            mv short.md plan.md
          fi
          gh pr comment "$PULL_REQUEST" --body-file plan.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
