server: {command: no-such-server, args: ["{{env.UNSET}}"]}
keys: {zone: UTC}
params: [{name: size, type: integer, required: true}]
rondo:
  - {tool: a, args: {zone: "{{zoen}}", id: "{{later}}", one: "{{item}}"}}
  - {tool: a, echo: later, expect: {rule: outptu == ""}}
