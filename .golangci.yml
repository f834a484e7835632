version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard: # the directions of docs/architecture.md
      rules:
        pure:
          files: ["**/internal/access/**", "**/internal/pretend/**", "!$test"]
          deny: [{pkg: postern/, desc: it imports nothing else of Postern}]
        products:
          files: ["**/internal/calendar/**", "**/internal/contacts/**", "**/internal/docs/**", "**/internal/drive/**", "**/internal/gmail/**", "**/internal/sheets/**", "**/internal/tasks/**", "!$test"]
          list-mode: lax
          allow: ["postern/internal/access", "postern/internal/card", "postern/internal/drive", "postern/internal/extract", "postern/internal/files", "postern/internal/google", "postern/internal/mailhost", "postern/internal/message", "postern/internal/refusal", "postern/internal/spool", "postern/internal/tool"]
          deny: [{pkg: postern/, desc: a product sees only what the gate hands it}]
        doors:
          files: ["**/internal/console/**", "**/internal/mcpserver/**", "**/internal/doctor/**", "**/internal/demo/**", "!$test"]
          list-mode: lax
          allow: ["postern/internal/access", "postern/internal/approval", "postern/internal/audit", "postern/internal/broker/api", "postern/internal/build", "postern/internal/card", "postern/internal/cli/screen", "postern/internal/google", "postern/internal/guide", "postern/internal/home", "postern/internal/pretend", "postern/internal/refusal", "postern/internal/tool", "postern/internal/vault", "postern/internal/wire"]
          deny: [{pkg: postern/, desc: a door only asks the broker}]
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: "postern/internal/account", desc: a door only asks the broker}
            - {pkg: "postern/internal/gate", desc: a door only asks the broker}
            - {pkg: "postern/internal/journal", desc: a door only asks the broker}
            - {pkg: "postern/internal/session", desc: a door only asks the broker}
            - {pkg: "postern/internal/store", desc: a door only asks the broker}
        core:
          files: ["**/internal/account/**", "**/internal/approval/**", "**/internal/files/**", "**/internal/gate/**", "**/internal/google/**", "**/internal/journal/**", "**/internal/mailhost/**", "**/internal/origin/**", "**/internal/project/**", "**/internal/session/**", "**/internal/spool/**", "**/internal/store/**", "**/internal/tool/**", "**/internal/vault/**", "!$test"]
          deny:
            - {pkg: "postern/internal/broker", desc: only the broker wires these together}
            - {pkg: "postern/internal/calendar", desc: only the broker wires these together}
            - {pkg: "postern/internal/contacts", desc: only the broker wires these together}
            - {pkg: "postern/internal/docs", desc: only the broker wires these together}
            - {pkg: "postern/internal/drive", desc: only the broker wires these together}
            - {pkg: "postern/internal/gmail", desc: only the broker wires these together}
            - {pkg: "postern/internal/sheets", desc: only the broker wires these together}
            - {pkg: "postern/internal/tasks", desc: only the broker wires these together}
        shipped:
          files: ["!$test", "!**/internal/brokertest/**", "!**/internal/demo/**"]
          deny:
            - {pkg: "postern/internal/pretend", desc: the product takes no shortcut into the pretend Google}
            - {pkg: "postern/internal/brokertest", desc: the product takes no shortcut into the pretend Google}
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
