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
    depguard: # the layers of docs/architecture.md, from the bottom up
      rules:
        pure:
          files: ["**/internal/{access,pretend}/**", "!$test"]
          deny: [{pkg: postern/, desc: it imports nothing else of Postern}]
        ground:
          files: ["**/internal/{audit,build,card,harden,home,refusal,vault}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/refusal]
          deny: [{pkg: postern/, desc: imports run downwards}]
        means:
          files: ["**/internal/{extract,files,google,grid,mailhost,message,notify,spool,tool}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/access, postern/internal/card, postern/internal/extract, postern/internal/files, postern/internal/google, postern/internal/harden, postern/internal/mailhost, postern/internal/message, postern/internal/refusal, postern/internal/spool, postern/internal/vault]
          deny: [{pkg: postern/, desc: imports run downwards}]
        state:
          files: ["**/internal/{account,approval,backup,origin,project,session,store}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/access, postern/internal/audit, postern/internal/card, postern/internal/google, postern/internal/mailhost, postern/internal/refusal, postern/internal/store, postern/internal/vault]
          deny: [{pkg: postern/, desc: imports run downwards}]
        path:
          files: ["**/internal/{gate,journal}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/access, postern/internal/account, postern/internal/approval, postern/internal/audit, postern/internal/card, postern/internal/files, postern/internal/gate, postern/internal/google, postern/internal/mailhost, postern/internal/origin, postern/internal/project, postern/internal/refusal, postern/internal/session, postern/internal/spool, postern/internal/store, postern/internal/tool]
          deny: [{pkg: postern/, desc: imports run downwards}]
        products:
          files: ["**/internal/{calendar,contacts,docs,drive,gmail,sheets,tasks}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/access, postern/internal/card, postern/internal/drive, postern/internal/extract, postern/internal/files, postern/internal/google, postern/internal/grid, postern/internal/mailhost, postern/internal/message, postern/internal/refusal, postern/internal/spool, postern/internal/tool]
          deny: [{pkg: postern/, desc: a product sees only what the gate hands it}]
        broker:
          files: ["**/internal/broker/**", "!$test"]
          deny:
            - {pkg: postern/internal/cli, desc: imports run downwards}
            - {pkg: postern/internal/console, desc: imports run downwards}
            - {pkg: postern/internal/demo, desc: imports run downwards}
            - {pkg: postern/internal/doctor, desc: imports run downwards}
            - {pkg: postern/internal/guide, desc: imports run downwards}
            - {pkg: postern/internal/mcpserver, desc: imports run downwards}
            - {pkg: postern/internal/service, desc: imports run downwards}
            - {pkg: postern/internal/wire, desc: imports run downwards}
        doors:
          files: ["**/internal/{console,demo,doctor,guide,mcpserver,service,wire}/**", "!$test"]
          list-mode: lax
          allow: [postern/internal/access, postern/internal/approval, postern/internal/audit, postern/internal/broker/api, postern/internal/build, postern/internal/card, postern/internal/cli/screen, postern/internal/files, postern/internal/google, postern/internal/guide, postern/internal/home, postern/internal/pretend, postern/internal/project, postern/internal/refusal, postern/internal/tool, postern/internal/vault, postern/internal/wire]
          deny: [{pkg: postern/, desc: a door only asks the broker}]
        # The CLI also starts the broker and the other doors.
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: postern/internal/account, desc: a door only asks the broker}
            - {pkg: postern/internal/gate, desc: a door only asks the broker}
            - {pkg: postern/internal/journal, desc: a door only asks the broker}
            - {pkg: postern/internal/session, desc: a door only asks the broker}
            - {pkg: postern/internal/store, desc: a door only asks the broker}
        shipped:
          files: ["!$test", "!**/internal/{brokertest,demo}/**"]
          deny:
            - {pkg: postern/internal/brokertest, desc: the product takes no shortcut into the pretend Google}
            - {pkg: postern/internal/pretend, desc: the product takes no shortcut into the pretend Google}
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
