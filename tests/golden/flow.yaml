server: lab
keys: {names: '["a", "b\"c"]', quote: 'say "hi"'}
rondo:
  - {name: "holds loop {{item}}", loop: "{{names}}", tool: say, args: {text: "{{item}}"}, expect: {equals: "{{item}}"}}
  - {name: "holds list {{item.id}}", loop: [{id: 1}, {id: 2}, {id: 3}], when: json(item).id != 4, assert: true}
  - {name: holds JSON text with a template, loop: '["{{quote}}"]', assert: item == quote}
  - {name: never with no items, loop: [], assert: false}
  - {name: never when false, when: false, assert: false}
  - loop: [x, y]
    block:
      - {name: "holds inner {{item}}", loop: [1], assert: item == "1"}
      - {name: "holds outer {{item}}", assert: item != "1"}
  - block:
      - {name: rescued, tool: fail}
      - {name: never after a failure, assert: true}
    rescue:
      - {name: holds rescue, assert: true}
    always:
      - {name: holds always, assert: true}
  - block: [{name: holds a block, assert: true}]
    rescue: [{name: never rescue, assert: true}]
  - {name: ignored, tool: fail, ignore_errors: yes}
  - ignore_errors: true
    block: [{name: ignored in a block, assert: false}, {name: never after it, assert: true}]
  - {name: holds retry, tool: flaky, args: {key: a, failures: 2}, retry: {retries: 2, delay: 1ms}}
  - {name: holds until, tool: count, args: {key: b}, retry: {until: output == "4", delay: 1ms}, expect: {equals: 4}}
  - always: [{name: holds always alone, assert: true}]
