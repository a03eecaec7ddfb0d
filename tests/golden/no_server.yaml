server: {command: no-such-server}
rondo: [{tool: a}, {assert: false}]
