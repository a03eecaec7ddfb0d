# yaml-language-server: $schema=../rondo.schema.json
keys: {zone: Europe/Lisbon}
server: {command: uvx, args: [mcp-server-time]}
rondo:
  - tool: get_current_time
    args: {timezone: "{{zone}}"}
    expect: {rule: output.timezone == zone}
