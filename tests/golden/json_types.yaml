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
  - {name: red null for no text, tool: say, args: {text: ""}, expect: {json: {a: 1}}}
  - {name: red number in another spelling as text, tool: say, args: {text: "3.0"}, expect: {equals: "{{three}}"}}
  - {name: red Python for equals, tool: say, args: {text: "{'a': 1}"}, expect: {equals: {a: 1}}}
  - {name: red type that is data, tool: result, args: {content: [], _meta: {type: tea}}, expect: {not_contains: tea}}
  - {name: red escaped key, tool: data, args: {'a"b': 1}, expect: {not_contains: 'a"b'}}
  - {name: red after a lost grab, tool: data, args: {}, grab: a, expect: {equals: 1}}
  - {name: holds a grabbed null, tool: data, args: {n: null}, grab: n, expect: {json: null}}
  - {name: red grabbed text for null, tool: data, args: {n: x}, grab: n, expect: {json: null}}
  - {name: holds the protocol's own words, tool: result, args: {content: [], resultType: complete}, expect: {not_contains: [content, complete]}}
  - {name: red resultType that is data, tool: result, args: {content: [], _meta: {resultType: tea}}, expect: {not_contains: tea}}
  - {name: holds a result that is not alone, tool: data, args: {result: "[1]", more: 2}, expect: {equals: {result: "[1]", more: 2}}}
