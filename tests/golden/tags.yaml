# flags: --tags smoke,fsat --skip-tags slow
rondo:
  - {name: never untagged, assert: false}
  - {name: holds tagged, tags: smoke, assert: true}
  - {name: never slow, tags: [smoke, slow], assert: false}
  - {tags: [smoke, fast], block: [{name: holds handed down, assert: true}]}
  - block: [{name: never beside it, assert: false}, {name: holds inside, tags: smoke, assert: true}]
    always: [{name: holds its clean-up, assert: true}]
  - block: [{name: never in another block, assert: false}]
    always: [{name: never its clean-up, assert: false}]
  - block: [{name: red with its rescue left out, tags: smoke, assert: false}]
    rescue: [{name: never a slow rescue, tags: slow, assert: true}]
