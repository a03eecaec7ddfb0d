params: [{name: fine, type: boolean, required: true}]
return: value
rondo:
  - {assert: fine == "true"}
  - {when: false, set: {value: "'x'"}}
