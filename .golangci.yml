version: "2"
run:
  build-tags:
    - sdk
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules:
        - preceeding # OpenAI's own spelling, which we have to recognise
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
