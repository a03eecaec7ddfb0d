server: lab
rondo:
  - {name: red tool, tool: sya, args: {text: x}, expect: {error: true}}
  - {name: red tool whose check would fit either, tool: sya, expect: {error: {code: -32602, contains: no such}}}
  - {name: red argument, tool: say, args: {txet: x}, expect: {is_error: true}}
  - {name: red prompt, prompt: leter, args: {recipient: x, refused: "no"}, expect: {error: true}}
  - {name: red argument of a prompt, prompt: letter, args: {recipeint: x, refused: "no"}, expect: {error: true}}
  - {name: holds a far name, tool: nothing, expect: {error: true}}
  - {name: holds a far prompt, prompt: nothing, args: {refused: "no"}, expect: {error: true}}
  - {name: holds other arguments, tool: pay, args: {sum: 1}, expect: {error: true}}
  - {name: holds a missing argument, tool: say, args: {other: x}, expect: {is_error: true}}
  - {name: holds the name looked for, tool: sya, expect: {error: {contains: sya}}}
  - {name: holds the kind looked for, tool: sya, expect: {error: true, matches: "such tool"}}
  - {name: holds the argument looked for, tool: say, args: {txet: x}, expect: {is_error: true, contains: txet}}
  - {name: holds a baseline, tool: sya, expect: {error: true}, result: [{type: text, text: "no such tool: sya"}]}
  - {name: holds a request, request: tools/call, args: {name: sya}, expect: {error: true}}
  - {name: red baseline about something else, tool: sya, expect: {error: true}, result: [{type: text, text: read-only}]}
  - {name: holds the kind in a rule, tool: sya, expect: {error: true, rule: output.contains("such tool")}}
  - {name: red with a warning for an optional argument, tool: typed, args: {cuont: 1}, expect: {is_error: true}}
