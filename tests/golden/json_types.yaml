server: lab
keys: {three: 3, nothing: "", word: x, pair: [1, 2]}
rondo:
  - name: holds templates of the actual type
    tool: data
    args: {n: 3, s: "3", none: null, list: [3, "3"], pair: [1, 2]}
    expect: {json: {n: "{{three}}", s: "{{three}}", none: "{{nothing}}", list: ["{{three}}", "{{three}}"], pair: "{{pair}}"}}
  - {name: red word for null, tool: data, args: {none: null}, expect: {json: {none: "{{word}}"}}}
  - {name: red missing key, tool: data, args: {}, expect: {json: {n: "{{nothing}}"}}}
  - {name: red map for a number, tool: data, args: {n: 3}, expect: {json: {n: {m: "{{three}}"}}}}
  - {name: red list for a text, tool: data, args: {n: "3"}, expect: {json: {n: ["{{three}}"]}}}
  - {name: red number for a list and a map, tool: data, args: {a: [1], b: {c: 1}}, expect: {json: {a: 1, b: 1}}}
  - {name: holds JSON as text, tool: data, args: {n: 3, m: 4}, expect: {json: '{"n": {{three}} }'}}
  - {name: holds a grabbed text, tool: data, args: {s: x}, grab: s, expect: {json: "{{word}}"}}
  - {name: red grabbed text, tool: data, args: {s: y}, grab: s, expect: {json: "{{word}}"}}
  - {name: red word for a number, tool: data, args: {n: 0}, grab: n, expect: {equals: ""}}
  - {name: holds beside what was grabbed, tool: data, args: {a: x, b: y}, grab: a, expect: {not_contains: y}}
