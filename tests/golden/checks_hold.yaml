server: lab
keys: {id: 3, pair: [1, 2]}
rondo:
  - {name: holds contains, tool: say, args: {text: forty 42}, expect: {contains: [forty, 42]}}
  - {name: holds not_contains, tool: say, args: {text: fine}, expect: {not_contains: [error, text]}}
  - {name: holds matches, tool: say, args: {text: "A\nb"}, expect: {matches: "(?is)^a.(?P<n>B)$"}}
  - {name: holds not_matches, tool: say, args: {text: fine}, expect: {not_matches: '\d'}}
  - {name: holds equals after trimming, tool: say, args: {text: " x \n"}, expect: {equals: x}}
  - {name: holds equals nothing, tool: say, args: {text: ""}, expect: {equals: ""}}
  - {name: holds equals a number by value, tool: say, args: {text: '{"n": 6.0}'}, grab: n, expect: {equals: 6}}
  - {name: holds equals a map, tool: data, args: {b: [1], a: 3}, expect: {equals: {a: "{{id}}", b: [1.0]}}}
  - {name: holds equals a held list, tool: say, args: {text: "[1, 2]"}, expect: {equals: "{{pair}}"}}
  - {name: holds json, tool: data, args: {a: {b: 1, c: 2}, d: [{e: 1, f: 2}]}, expect: {json: {a: {b: 1}, d: [{e: 1}]}}}
  - {name: holds json in Python, tool: say, args: {text: "[{'n': \"O'Brien\", 'ok': True}]"}, expect: {json: [{n: O'Brien, ok: true}]}}
  - {name: holds is_error, tool: fail, expect: {is_error: true, contains: broke}}
  - {name: holds is_error false, tool: say, args: {text: x}, expect: {is_error: false}}
  - {name: holds error, tool: refuse, expect: {error: {code: [-32002, -32602], contains: like}, equals: not like that}}
  - {name: holds error of an unknown tool, tool: nothing, expect: {error: true}}
  - {name: holds rule, tool: data, args: {n: 4}, expect: {rule: [output.n > int(id), reply.result.structuredContent.n == 4]}}
  - {name: holds rule on notifications, tool: log, args: {data: hi}, expect: {rule: 'reply.notifications[0].params.data == "hi"'}}
  - {name: holds max_duration, tool: say, args: {text: x}, expect: {max_duration: 1m}}
  - {name: holds no_secrets, tool: say, args: {text: x}, expect: {no_secrets: true}}
  - {name: holds output_schema, tool: shaped, args: {sum: 3}}
  - {name: holds output_schema off, tool: shaped, args: {sum: x}, expect: {output_schema: false}}
  - {name: holds assert, assert: id == "3"}
