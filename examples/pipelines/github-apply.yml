# Copy to .github/workflows/. Applies on a merge, and loads on a schedule.
name: decant apply

# No `paths` filter: a configuration also reads other files, such as SQL and templates.
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
    inputs:
      allow_destroy:
        description: Accept changes that lose data
        type: boolean
        default: false

permissions:
  contents: read

# Each run starts from the files that the one before saved. Without the queue, only
# one run could wait, and the hourly run would displace that of a merge.
concurrency:
  group: decant-apply
  cancel-in-progress: false
  queue: max

env:
  DECANT_VERSION: latest # pin a release

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "github.com/decant/decant/cmd/decant@$DECANT_VERSION"
      - run: decant get -locked

      - name: Restore the state
        uses: actions/cache/restore@v4
        with:
          path: decant.state.json
          key: decant-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: decant-state-

      # Pull requests can read this branch's caches, so tokens are kept encrypted.
      # Without an oauth2 or login auth, delete the four steps about tokens.
      - name: Restore the tokens
        uses: actions/cache/restore@v4
        with:
          path: tokens.gpg
          key: decant-tokens-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: decant-tokens-
      - name: Decrypt the tokens
        if: hashFiles('tokens.gpg') != ''
        run: |
          umask 077
          mkdir -p .decant
          gpg --batch --passphrase-fd 0 --output .decant/tokens.json --decrypt tokens.gpg <<< "$PASSPHRASE"
        env:
          PASSPHRASE: ${{ secrets.TOKENS_PASSPHRASE }}

      # exec lets a cancelled job's interrupt reach decant, which then saves its state.
      - name: Apply
        run: exec decant apply -auto-approve -lock-timeout=10m -load-only="$LOAD_ONLY" -allow-destroy="$ALLOW_DESTROY"
        env:
          LOAD_ONLY: ${{ github.event_name == 'schedule' }}
          ALLOW_DESTROY: ${{ inputs.allow_destroy == true }}
          DW_URL: ${{ secrets.DW_URL }}
          API_TOKEN: ${{ secrets.API_TOKEN }}

      # A failed run may have altered tables, or used up a refresh token.
      - name: Save the state
        if: always() && hashFiles('decant.state.json') != ''
        uses: actions/cache/save@v4
        with:
          path: decant.state.json
          key: decant-state-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Encrypt the tokens
        id: encrypt
        if: always() && hashFiles('.decant/tokens.json') != ''
        run: gpg --batch --yes --passphrase-fd 0 --output tokens.gpg --symmetric .decant/tokens.json <<< "${PASSPHRASE:?}"
        env:
          PASSPHRASE: ${{ secrets.TOKENS_PASSPHRASE }}
      - name: Save the tokens
        if: always() && steps.encrypt.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: tokens.gpg
          key: decant-tokens-${{ github.run_id }}-${{ github.run_attempt }}
