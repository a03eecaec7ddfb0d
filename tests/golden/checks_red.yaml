server: lab
keys: {id: 3, blank: ""}
rondo:
  - {name: red contains, tool: say, args: {text: abc}, expect: {contains: [a, x, y]}}
  - {name: red contains nothing, tool: say, args: {text: abc}, expect: {contains: "{{blank}}"}}
  - {name: red not_contains, tool: say, args: {text: an error}, expect: {not_contains: error}}
  - name: red not_contains beside the output
    tool: result
    args: {content: [{type: text, text: 'a "quote"'}], structuredContent: {a: 1}}
    expect: {not_contains: '"quote"'}
  - {name: red not_contains escaped, tool: say, args: {text: '["\u0078y"]'}, expect: {not_contains: xy}}
  - {name: red matches, tool: say, args: {text: abc}, expect: {matches: '^\d'}}
  - {name: red not_matches, tool: say, args: {text: a1}, expect: {not_matches: '\d'}}
  - {name: red equals, tool: say, args: {text: UTC}, expect: {equals: Asia/Tokyo}}
  - {name: red equals nothing, tool: say, args: {text: x}, expect: {equals: ""}}
  - {name: red equals a version, tool: say, args: {text: "1.1"}, expect: {equals: 1.10}}
  - {name: red equals a big number, tool: data, args: {n: 9007199254740993}, grab: n, expect: {equals: 9007199254740992}}
  - {name: red equals a map, tool: data, args: {a: 1, b: 2}, expect: {equals: {a: 1}}}
  - {name: red json, tool: data, args: {a: {b: "1"}, c: 2}, expect: {json: {a: {b: 1}}}}
  - {name: red json length, tool: data, args: {a: [1, 2]}, expect: {json: {a: [1]}}}
  - {name: red json null, tool: data, args: {a: 1}, expect: {json: {b: null}}}
  - {name: red json on prose, tool: say, args: {text: prose}, expect: {json: {}}}
  - {name: red isError, tool: fail, expect: {contains: broke}}
  - {name: red isError through request, request: tools/call, args: {name: fail, arguments: {}}}
  - {name: red is_error, tool: say, args: {text: x}, expect: {is_error: true}}
  - {name: red is_error on an error, tool: refuse, expect: {is_error: true}}
  - {name: red error, tool: say, args: {text: x}, expect: {error: true}}
  - {name: red error on isError, tool: fail, expect: {error: true}}
  - {name: red error code, tool: refuse, expect: {error: {code: -32601, contains: other}}}
  - {name: red error that refuses our headers, tool: refuse, args: {code: -32020}, expect: {error: true}}
  - {name: red rule, tool: data, args: {n: 2}, expect: {rule: output.n > int(id), message: "below {{id}} {{nobody}}"}}
  - {name: red rule on a string, tool: data, args: {n: 2}, expect: {rule: id != 4}}
  - {name: red rule on a missing key, tool: data, args: {n: 2}, expect: {rule: output.m == 2}}
  - {name: red no_secrets, tool: log, args: {data: "postgres://u:hunter22@db/x"}, expect: {no_secrets: true}}
  - {name: red output_schema, tool: shaped, args: {sum: x}}
  - {name: red output_schema unstructured, tool: shaped, args: {bare: true}}
  - {name: red output_schema undeclared, tool: data, args: {a: 1}, expect: {output_schema: true}}
  - {name: red lone result, tool: data, args: {result: 5}, expect: {equals: 5}}
  - {name: red grab, tool: data, args: {name: a}, grab: nmae}
  - {name: red grab on prose, tool: say, args: {text: prose}, grab: a}
  - {name: red capture, tool: say, args: {text: prose}, capture: 'id (\d+)'}
  - {name: red assert, assert: id == "4"}
  - {name: red unknown tool, tool: sya}
  - {name: red missing argument, tool: say, args: {txet: x}}
  - {name: red malformed reply, tool: result, args: {content: text}}
  - {name: red max_duration, tool: wait, args: {ms: 30}, expect: {max_duration: 1ms}}
  - {name: red error on a timeout, tool: wait, args: {ms: 60000}, timeout: 1s, expect: {error: true}}
  - {name: red error on a crash, tool: crash, expect: {error: true}}
  - {name: holds after a crash, tool: count, expect: {equals: 1}}
