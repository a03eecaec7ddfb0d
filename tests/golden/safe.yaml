# flags: --safe
server: lab
rondo:
  - {name: holds read-only, tool: say, args: {text: x}, expect: {equals: x}}
  - {name: red tool, tool: count}
  - {name: red request, request: tools/call, args: {name: count, arguments: {}}}
  - {name: red unknown, tool: hidden, expect: {error: true}}
  - {name: red run, run: [node, -v]}
  - {name: holds allowed and the first to count, tool: count, allow_destructive: true, expect: {equals: 1}}
  - {name: holds roots alone, tool: declared, allow_destructive: true, expect: {equals: [roots]}}
