server: lab
keys: {pair: [1, 2], banned: ["", tea, sum]}
defaults: {expect: {is_error: true}}
rondo:
  - {name: red default beside a check of its own, tool: say, args: {text: x}, expect: {equals: x}}
  - {name: holds an override, tool: refuse, expect: {error: true}}
  - {name: red held list, tool: say, args: {text: "[1, 3]"}, expect: {is_error: false, equals: "{{pair}}"}}
  - {name: red same digits, tool: data, args: {n: 60}, grab: n, expect: {is_error: false, equals: 6}}
  - {name: red isError as text, tool: result, args: {content: [], isError: "true"}, expect: {is_error: false}}
  - {name: red held texts, tool: say, args: {text: a sum}, expect: {is_error: false, not_contains: "{{banned}}"}}
  - {name: holds held texts, tool: say, args: {text: "1"}, expect: {is_error: false, not_contains: ["{{banned}}", "{{pair}}"]}}
  - {name: holds with a warning, tool: typed, args: {Count: 1, zip: x, zap: y, note: z}, expect: {is_error: false}}
