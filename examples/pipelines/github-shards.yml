# Copy to .github/workflows/. Loads every hour in four shards, each on a runner of its own.
# It changes no table: github-apply.yml does that on a merge. Take the schedule out of that file.
name: decant shards

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read

# The group of github-apply.yml, so that a merge and the shards take turns.
concurrency:
  group: decant-apply
  cancel-in-progress: false
  queue: max

env:
  DECANT_VERSION: latest # pin a release

jobs:
  load:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 120
    strategy:
      fail-fast: false # a shard that fails does not stop the others
      matrix:
        shard: [0, 1, 2, 3] # from 0, without gaps. Their count is the N of -shard
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "github.com/decant/decant/cmd/decant@$DECANT_VERSION"
      - run: decant get -locked

      # A shard needs no state from the run before. exec lets a cancelled job's interrupt reach decant.
      - name: Load
        run: exec decant apply -auto-approve -load-only -shard="$SHARD" -lock-timeout=10m
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          DW_URL: ${{ secrets.DW_URL }}
          API_TOKEN: ${{ secrets.API_TOKEN }}

  # Sums up all shards, and notices one that the matrix lacks. It needs run_log = true.
  status:
    needs: load
    if: ${{ !cancelled() }}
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
      - run: decant status
        env:
          DW_URL: ${{ secrets.DW_READ_ONLY_URL }}
