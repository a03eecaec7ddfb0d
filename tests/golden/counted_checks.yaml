server: lab
rondo:
  - {name: holds a grab, tool: data, args: {a: 1}, grab: a}
  - {name: holds a capture, tool: say, args: {text: a1}, capture: '(\d)'}
  - {name: holds an until, tool: say, args: {text: a}, retry: {until: output == "a"}}
  - {name: holds an answer, tool: sample, respond: {sampling: {text: a}}}
  - {name: holds the one call without a check, tool: say, args: {text: a}}
