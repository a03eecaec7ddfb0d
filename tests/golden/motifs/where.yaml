rondo: [{name: "holds on {{wanted}}", discover: true, grab: serverInfo.name, expect: {equals: "{{wanted}}"}}]
