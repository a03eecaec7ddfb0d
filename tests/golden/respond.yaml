server: lab
keys: {yes_: "true"}
rondo:
  - {name: holds capabilities, tool: declared, expect: {equals: [elicitation, roots, sampling]}}
  - name: holds elicitation with defaults
    tool: confirm
    respond: {elicitation: {content: {sure: "{{yes_}}"}}}
    expect: {equals: [{action: accept, content: {sure: true, copies: 1}}], rule: 'reply.requests[0].params.message == "Sure?"'}
  - name: holds answers in turn
    tool: confirm
    args: {times: 2}
    respond: {elicitation: [{action: decline}, {action: cancel}]}
    expect: {equals: [{action: decline}, {action: cancel}]}
  - {name: holds sampling, tool: sample, respond: {sampling: {text: canned}}, expect: {equals: canned}}
  - {name: holds roots, tool: roots, respond: {roots: ["file:///work"]}, expect: {equals: [{uri: "file:///work"}]}}
  - {name: holds no roots, tool: roots, expect: {equals: []}}
  - {name: red unanswered, tool: confirm}
  - {name: red asked twice, tool: confirm, args: {times: 2}, respond: {elicitation: {action: accept}}}
  - {name: red never asked, tool: say, args: {text: x}, respond: {sampling: {text: unused}}}
