# yaml-language-server: $schema=../../rondo.schema.json
# DBHub on PostgreSQL, MySQL or ShardingSphere-Proxy, over stdio and over HTTP. shop.sql has the table.
version: 2
keys:
  config: "{{rondo_dir}}/config/dbhub.toml"
  sql: "{{rondo_dir}}/sql.sh"
  proxy: false
servers:
  stdio:
    command: dbhub
    args: [--config, "{{config}}", --transport, stdio]
  http:
    url: "http://127.0.0.1:{{free_port}}/mcp"
    start:
      command: dbhub
      args: [--config, "{{config}}", --transport, http, --host, 127.0.0.1, --port, "{{free_port}}"]
defaults:
  expect: {no_secrets: true}
rondo:
  - name: over stdio
    server: stdio
    block: &steps
      - name: it says who it is
        discover: true
        expect: {json: {serverInfo: {name: DBHub MCP Server}}}
      - name: it has the tools of its config
        list: tools
        grab: "#.name"
        expect: {equals: [execute_sql, search_objects]}
      - name: it has no resources
        request: resources/list
        expect: {error: {code: -32601}}
      - name: it describes the table
        when: "!proxy"
        tool: search_objects
        args: {object_type: table, pattern: products, detail_level: full}
        grab: data.results.0.columns.#.name
        expect: {equals: [id, name, cents]}
      # search_objects finds no table on the Proxy, and fails on one in front of PostgreSQL.
      - name: the Proxy knows the table
        when: proxy
        tool: execute_sql
        args: {sql: SHOW SINGLE TABLES}
        grab: data.statements.0.rows
        expect: {equals: [{table_name: products, resource_name: ds_0}]}
      - name: a read keeps text, null and 64-bit integers
        tool: execute_sql
        args: {sql: "SELECT id, name, cents FROM products ORDER BY id"}
        grab: data.statements.0.rows
        expect:
          json: [{name: Ocarina, cents: 2400}, {name: Flûte d'été 笛, cents: null}, {id: "9007199254740993"}]
      - name: a write
        block:
          - name: insert a row
            tool: execute_sql
            args: {sql: "INSERT INTO products (id, name, cents) VALUES (7, 'Whistle', 300)"}
            expect: {json: {success: true}}
          - name: the database has the row
            run: ["{{sql}}", --physical, "SELECT name, cents FROM products WHERE id = 7"]
            expect: {equals: "Whistle\t300"}
        always:
          - name: delete the row
            tool: execute_sql
            args: {sql: DELETE FROM products WHERE id = 7}
            expect: {json: {success: true}}
          - name: the database is as it was
            run: ["{{sql}}", --physical, SELECT count(*) FROM products]
            expect: {equals: 3}
      - name: "an error says why: {{item.why}}"
        loop:
          - {sql: SELECT * FROM no_such_table, why: no_such_table}
          - {sql: SELEC 1, why: syntax}
          - {sql: "INSERT INTO products (id, name) VALUES (1, 'Twin')", why: duplicate}
        tool: execute_sql
        args: {sql: "{{item.sql}}"}
        expect: {is_error: true, matches: "(?i){{item.why}}"}
  - name: over HTTP
    server: http
    block: *steps
