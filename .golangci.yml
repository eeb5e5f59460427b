version: "2"
run:
  build-tags: [e2e, kubernetes]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, modernize, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      # Writes to a terminal, or to a buffer whose Flush is checked.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled, marshalled, marshalling, recognised, recognises, recognise, labelled]
  exclusions:
    generated: strict
    rules:
      # Files that were only read, and connections at the end of their use.
      - {linters: [errcheck], text: 'Close` is not checked'}
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/otelcol-slo/otelcol-slo]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
