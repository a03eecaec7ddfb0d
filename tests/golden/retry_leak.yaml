server: lab
secrets: ["{{env.COLOUR}}"]
defaults: {expect: {no_secrets: true}}
rondo:
  - {name: red first attempt, tool: flaky, args: {key: a, failures: 1, text: "{{env.COLOUR}}"}, retry: {retries: 1, delay: 0}}
  - {name: holds, tool: flaky, args: {key: b, failures: 1}, retry: {retries: 1, delay: 0}}
