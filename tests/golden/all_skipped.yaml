rondo: [{when: false, assert: false}]
