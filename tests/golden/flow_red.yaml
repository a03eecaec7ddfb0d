server: lab
keys: {flag: "true"}
rondo:
  - block: [{name: red in a block, assert: false}, {name: never, assert: true}, {always: [{name: holds a later always, assert: true}]}]
    rescue: [{name: red rescue, assert: false}, {name: never rescued, assert: true}]
  - block:
      - block: [{name: holds, assert: true}]
        always: [{name: red always, assert: false}, {name: holds the next always, assert: true}]
    rescue: [{name: never rescues an always, assert: true}]
  - block: [{name: red condition, when: flag, assert: true, ignore_errors: true}]
    rescue: [{name: never rescues a condition, assert: true}]
  - block: [{name: red with nothing to rescue it, assert: false}]
    rescue: [{when: false, assert: true}, {loop: [], assert: true}]
  - {name: red loop, loop: "{{flag}}", assert: true}
  - {name: red retry, tool: flaky, args: {key: a, failures: 2}, retry: {retries: 1, delay: 1ms}}
  - {name: red until, tool: count, args: {key: b}, retry: {until: output == "5", delay: 1ms}}
  - {name: red no time to retry, tool: fail, timeout: 30s, retry: {retries: 1, delay: 1m}}
  - {name: red check is not retried, tool: count, args: {key: c}, retry: {retries: 3, delay: 1ms}, expect: {equals: 2}}
