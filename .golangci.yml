version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      # It is an assertion, and returns the refusal only for a closer look.
      exclude-functions: [(postern/internal/brokertest.Result).Refused]
    misspell:
      ignore-rules: [thrid] # X-GM-THRID
    staticcheck:
      # Errors are shown to people as sentences and often begin with a name (Google, Gmail).
      checks: [all, -ST1005, -QF1008]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
