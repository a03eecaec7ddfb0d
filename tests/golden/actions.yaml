server: lab
keys: {who: Ada}
rondo:
  - {resource: "lab://note", expect: {equals: "one\ntwo"}}
  - {resource: "lab://blob", expect: {equals: "[blob image/png, 4 bytes]"}}
  - {resource: "lab://gone", expect: {error: {code: -32002}}}
  - {list_resources: any, expect: {json: ["lab://note", "lab://blob"]}}
  - {list: tools, grab: '#(name=="say").inputSchema.required.0', expect: {equals: text}}
  - {prompt: greet, args: {who: "{{who}}", n: 1.10}, grab: messages.0.content.text, expect: {json: {who: Ada, n: "1.10"}}}
  - complete: {prompt: greet, argument: who, value: A, context: {n: 1}}
    expect: {json: {values: [A, ref/prompt, '{"arguments":{"n":"1"}}'], hasMore: false}}
  - {request: ping, expect: {equals: {}}}
  - {request: no/such, expect: {error: {code: -32601}}}
  - {discover: true, grab: serverInfo.name, expect: {equals: lab}}
  - {run: [node, -p, "process.argv[1] + process.env.MORE", "$(x); {{who}}"], env: {MORE: "!"}, expect: {equals: "$(x); Ada!"}}
  - {run: [node, -e, process.exit(3)], expect: {is_error: true}}
  - {name: red run, run: [node, -e, "console.error('no luck'); process.exit(3)"]}
  - {name: red run of nothing, run: [no-such-program], expect: {is_error: true}}
  - set: {b: a + "!", a: who.upperAscii(), c: '[1, {"k": true}]'}
  - assert: b == "ADA!" && c == '[1,{"k":true}]'
  - sleep: 1ms
  - name: holds blocks of every kind
    tool: result
    args:
      content:
        - {type: text, text: t}
        - {type: image, mimeType: image/png, data: AAEC}
        - {type: audio, mimeType: audio/wav, data: AA==}
        - {type: resource_link, uri: "lab://x"}
        - {type: resource, resource: {uri: "lab://y", text: inside}}
        - {type: resource, resource: {uri: "lab://z", blob: AA==}}
    expect:
      equals: |
        t
        [image image/png, 3 bytes]
        [audio audio/wav, 1 bytes]
        [resource lab://x]
        inside
        [embedded resource]
  - {name: holds sorted keys, tool: data, args: {b: 1, a: 2.50}, expect: {equals: '{"a":2.50,"b":1}'}}
  - {name: holds a wrapped result, tool: data, args: {result: '{"a": 1}'}, grab: a, expect: {equals: 1}}
  - {name: holds capture, tool: data, args: {s: made 17 rows}, grab: s, capture: '(\d+) rows', register: rows}
  - assert: int(rows) == 17
