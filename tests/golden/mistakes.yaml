server: {command: no-such-server, protocol: 2025-01-01, headers: {A: b}}
kyes: {}
rondo:
  - tool: a
    expect: {contians: x}
  - {tool: a, tool: b}
  - {tool: a, resource: b}
  - {name: idle}
  - {block: [{sleep: 5}], timeout: 1s}
  - {tool: a, expect: {}}
  - {tool: a, expect: {contains: }}
  - {tool: a, contains: x}
  - {tool: a, expect: {matches: "(", rule: "1 +"}}
  - {tool: a, when: '"{{x}}" == "y"', grab: "a.@nothing", capture: nothing}
  - {tool: a, server: elsewhere}
  - {motif: motifs/missing.yaml}
  - {motif: motifs/forever.yaml}
  - {tool: a, args: {zone: {{zone}}}}
  - {list: tool}
  - {tool: a, loop: nothing, retry: {retries: -1}}
---
rondo: []
