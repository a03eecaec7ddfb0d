rondo:
  - {assert: false}
  - {name: "holds {{after}}", assert: true}
