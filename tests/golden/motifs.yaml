servers: {main: lab, second: other}
keys: {outer: seen}
defaults: {expect: {not_contains: "{{outer}}"}, timeout: 1m}
rondo:
  - {motif: motifs/greet.yaml, with: {who: "{{item}}"}, loop: [Ada, Bo], echo: last}
  - {name: holds the return, assert: last.startsWith("hello Bo")}
  - {motif: motifs/where.yaml, with: {wanted: lab, wnated: x}}
  - {server: second, block: [{motif: motifs/where.yaml, with: {wanted: other}}]}
  - {motif: motifs/countdown.yaml, with: {n: 2}}
  - {name: red default check on the whole output, tool: data, args: {a: 1, b: seen}, grab: a, expect: {equals: 1}}
