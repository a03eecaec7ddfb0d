# yaml-language-server: $schema=../../../rondo.schema.json
# The life of one rule: `create` it, `write` through it, `read` back `rows`, `look` for what is `stored`, `drop` it.
keys:
  sql: "{{rondo_dir}}/../sql.sh"
x-statement: &statement
  tool: execute_sql
  expect: {json: {success: true}}
rondo:
  - block:
      - {<<: *statement, name: create the rule, args: {sql: "{{create}}"}}
      - name: the Proxy lists the rule
        tool: execute_sql
        args: {sql: "{{show}}"}
        grab: data.statements.0.count
        expect: {equals: 1}
      - {<<: *statement, name: write through the rule, loop: "{{write}}", args: {sql: "{{item}}"}}
      - name: read through the rule
        tool: execute_sql
        args: {sql: "{{read}}"}
        grab: data.statements.0.rows
        expect: {equals: "{{rows}}"}
      - name: the physical databases show its effect
        run: ["{{sql}}", --physical, "{{look}}"]
        expect: {equals: "{{stored}}"}
    always:
      - {<<: *statement, name: "{{item}}", loop: "{{drop}}", args: {sql: "{{item}}"}}
      - name: the rule is gone
        run: ["{{sql}}", "{{show}}"]
        expect: {equals: ""}
