# Static archives, in dist/: goreleaser release --snapshot --clean
version: 2
project_name: llm-hygiene

builds:
  - main: ./cmd/llm-hygiene
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/llm-hygiene/llm-hygiene/internal/cli.version=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README*
      - CHANGELOG*
      - caddyfile.example
      - docs/*
      - examples/*.json*
      - examples/deploy/*.*
      - examples/deploy/central/*

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
