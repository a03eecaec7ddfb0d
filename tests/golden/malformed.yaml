servers: {main: lab, broken: broken}
rondo:
  - {name: red block that is no object, tool: result, args: {content: [text]}}
  - {name: red text block without text, tool: result, args: {content: [{type: text}]}}
  - {name: red resource without a uri, list_resources: all, server: broken}
  - {name: red completion without values, complete: {prompt: p, argument: a}, server: broken}
  - {name: red list that never ends, list: prompts, server: broken}
  - {name: holds a refused list, list: resource_templates, expect: {error: {code: -32601}}}
  - {name: red refused list, list: resource_templates}
  - {name: holds nulls, tool: result, args: {content: null, structuredContent: null, isError: null}, expect: {equals: ""}}
  - name: holds sizes
    tool: result
    args: {content: [{type: image, mimeType: a/b, data: "AA\nA="}, {type: audio, mimeType: c/d}]}
    expect: {equals: "[image a/b, 2 bytes]\n[audio c/d, 0 bytes]"}
  - {name: holds a lone result that is prose, tool: data, args: {result: hi}, expect: {equals: {result: hi}}}
  - name: holds completion of a resource
    complete: {resource: "lab://{x}", argument: x}
    grab: values.1
    expect: {equals: ref/resource}
