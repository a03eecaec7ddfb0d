server: lab
keys: {zone: UTC, me: "{{me}}"}
rondo:
  - block: [{name: red misspelt, when: true, tool: say, args: {text: "{{zoen}}"}, ignore_errors: true}]
    rescue: [{name: never rescues a mistake, assert: true}]
  - {name: red unset env, when: true, tool: say, args: {text: "{{env.UNSET}}"}}
  - {name: red spaced in expect, when: true, tool: say, args: {text: x}, expect: {not_contains: "{{ zoen }}"}}
  - {name: red key through itself, tool: say, args: {text: "{{me}}"}}
  - {name: too deep, motif: motifs/countdown.yaml, with: {n: 30}}
