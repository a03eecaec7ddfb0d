# flags: --dry-run
server: {command: no-such-server, env: {TOKEN: "{{env.UNSET}}"}}
keys: {zone: UTC}
rondo:
  - {tool: first, args: {zone: "{{zone}}", key: "{{env.UNSET}}"}, echo: ids}
  - {tool: second, loop: "{{ids}}", when: item != "1", args: {id: "{{item}}"}}
  - {set: {known: "zone + '!'"}}
  - {tool: third, args: {known: "{{known}}"}, echo: zone}
  - {tool: fourth, args: {unknown: "{{zone}}"}}
  - {set: {zone: "'UTC'"}}
  - {sleep: 10m}
  - {run: [rm, "{{zone}}"]}
  - {motif: motifs/countdown.yaml, with: {n: "{{ids}}"}}
