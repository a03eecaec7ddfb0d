# flags: --safe
server: lab
defaults: {respond: {elicitation: {action: decline}}}
rondo:
  - {name: red unsafe at once, tool: count, retry: {retries: 1, delay: 1h}}
  - {name: red until that is no boolean, tool: say, args: {text: x}, retry: {until: output, delay: 1h}, ignore_errors: true}
  - {name: red until that cannot be evaluated, tool: say, args: {text: x}, retry: {until: output.a == 1, retries: 1, delay: 0}}
  - {name: holds a retry in time, tool: flaky, args: {key: a, failures: 1}, timeout: 1m, retry: {retries: 1, delay: 0}, allow_destructive: true}
  - {name: red unknown each time, tool: absent, retry: {retries: 1, delay: 0}}
  - {name: holds a default answer twice, tool: confirm, args: {times: 2}, allow_destructive: true, expect: {equals: [{action: decline}, {action: decline}]}}
  - {when: false, set: {late: "'x'"}}
  - {name: red answer that cannot be made, tool: sample, respond: {sampling: {text: "{{late}}"}}, allow_destructive: true}
  - {loop: [1, 2], name: "ignored {{item}}", assert: false, ignore_errors: true}
  - {motif: motifs/returns_late.yaml, with: {fine: "true"}, echo: never}
  - {motif: motifs/returns_late.yaml, with: {fine: "false"}, echo: never}
