server: lba
rondo: [{tool: a}]
