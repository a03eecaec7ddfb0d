server: lab
keys: {item: outer}
rondo:
  - {name: red item, loop: [1], assert: false}
  - {name: holds the item put back, assert: item == "outer"}
  - {loop: [1, 2], name: "item {{item}}", assert: item == "2"}
  - ignore_errors: true
    block: [{assert: true}]
    always: [{name: red always under ignore_errors, assert: false}]
  - {when: false, set: {late: "'x'"}}
  - {name: red condition on what was never set, when: late == "x", assert: true}
  - {name: holds a request with no look at the list, request: tools/call, args: {name: absent}, expect: {error: true}}
