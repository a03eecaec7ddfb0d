# flags: -e 'given={{env.COLOUR}}' -e over=flag -e nmae=x
server: lab
x-shared: &typed {tool: typed}
keys:
  n: 3
  zip: 007
  version: 1.10
  over: key
  name: unused
  a.b: exact
  my-key: dashed
  user: {id: 9007199254740993, tags: [x, 'y"'], who: "{{my-key}}"}
  colour: "{{env.COLOUR}}"
  never_used: "{{env.UNSET}}"
  odd: 'a.b") || (x'
params:
  - {name: size, type: integer, default: 5}
rondo:
  - name: holds schema types
    <<: *typed
    args: {count: "{{n}}", ratio: "{{version}}", zip: "{{n}}", ids: ["{{n}}"], box: {size: "{{size}}"}, free: "{{n}}", flag: "{{zip}}"}
    expect: {equals: {count: 3, ratio: 1.1, zip: "3", ids: [3], box: {size: 5}, free: "3", flag: "007"}}
  - name: holds literals
    <<: *typed
    args: {a: 5.0, b: 1.2e+12, c: 18446744073709551615, d: "5", e: 010, f: ~, g: no}
    expect: {equals: '{"a":5,"b":1200000000000,"c":18446744073709551615,"d":"5","e":10,"f":null,"g":"no"}'}
  - {name: holds spelling, tool: say, args: {text: "{{zip}} {{version}} {{over}}"}, expect: {equals: 007 1.10 flag}}
  - name: holds names and paths
    tool: say
    args: {text: "{{a.b}} {{ my-key }} {{user.id}} {{user.tags.1}} {{user.who}} {{name}}"}
    expect: {equals: exact dashed 9007199254740993 y" dashed unused, rule: a.b == "exact"}
  - {name: holds env, tool: say, args: {text: "{{colour}} {{env.UNSET:-a b}} {{env.EMPTY:-c}}{{env.UNSET:-}}"}, expect: {equals: teal a b c}}
  - {name: holds other braces, tool: say, args: {text: "{{#if x}} {{ y }} {{{n}}}"}, expect: {equals: !raw "{{#if x}} {{ y }} {3}"}}
  - {name: holds a reply as data, tool: say, args: {text: !raw "{{env.COLOUR}}"}, echo: said}
  - {name: holds data unexpanded, tool: say, args: {text: "{{said}}{{given}}"}, expect: {not_contains: teal, contains: env.COLOUR}}
  - {name: holds a template in grab, tool: data, args: {l: [{k: "{{odd}}", v: {"a.b\") || (x": 7}}]}, grab: 'l.#(k=="{{odd}}").v.{{odd}}', expect: {equals: 7}}
  - {name: "holds a name with {{n}} and {{nobody}}", assert: tmp_dir != rondo_dir}
  - {name: red path, tool: say, args: {text: "{{user.di}}"}}
  - {name: red echo after a failed check, tool: say, args: {text: kept}, echo: kept, expect: {equals: other}}
  - {name: holds what a failed check kept, assert: kept == "kept"}
  - {name: red grab, tool: data, grab: id, echo: id}
  - {name: red unset, tool: say, args: {text: "{{id}}"}}
