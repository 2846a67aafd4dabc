# Runs the tests on Microsoft's SQL Server. This workflow has not yet been run.
name: SQL Server

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        version: ["2019", "2022"]
    env:
      SQLSERVER_VERSION: ${{ matrix.version }}
      DECANT_TEST_SQLSERVER_URL: sqlserver://sa:Local-Only-Passw0rd@127.0.0.1:1433?database=master
      # The server's self-signed certificate can have a negative serial number.
      GODEBUG: x509negativeserial=1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: docker compose -f examples/sqlserver/compose.yaml up --wait
      - run: go test -timeout 40m ./...
      - if: failure()
        run: docker compose -f examples/sqlserver/compose.yaml logs
