version: "2"
run:
  timeout: 25m
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
