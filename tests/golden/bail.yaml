# flags: --bail --quiet
rondo:
  - {assert: true}
  - {assert: false, ignore_errors: true}
  - {name: red, loop: [1, 2], assert: false}
  - {name: never, assert: false}
  - always: [{name: red clean-up, assert: false}]
