# yaml-language-server: $schema=../rondo.schema.json
server:
  command: npx
  args: [-y, "@modelcontextprotocol/server-everything@2026.8.31"]
keys:
  city: Chicago
rondo:
  - name: adds two numbers
    tool: get-sum
    args: {a: 2, b: 3}
    expect: {contains: is 5}
  - name: weather in {{city}}
    tool: get-structured-content
    args: {location: "{{city}}"}
    expect: {rule: output.humidity <= 100}
  - name: refuses a wrong argument
    tool: get-sum
    args: {a: two, b: 3}
    expect: {is_error: true}
