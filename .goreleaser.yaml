version: 2
project_name: decant

builds:
  - main: ./cmd/decant
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/decant/decant/cmd/internal/cli.release={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/*.md]

checksum:
  name_template: checksums.txt

# Release notes come from CHANGELOG.md, not from commit subjects.
changelog:
  disable: true

release:
  draft: true
