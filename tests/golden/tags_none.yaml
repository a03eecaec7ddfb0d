# flags: --tags smoek
rondo: [{tags: smoke, assert: true}]
