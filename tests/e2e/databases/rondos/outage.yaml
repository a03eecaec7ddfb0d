# Fails: the test stops the database during the slow query. `--server` names the MCP server.
server: {command: "false"}
rondo:
  - block:
      - name: a read before the outage
        tool: execute_sql
        args: {sql: SELECT 41 + 1 AS answer}
        expect: {contains: "42"}
      - name: a slow query
        tool: execute_sql
        args: {sql: "SELECT {{sleep}}(500)"}
        timeout: 10m
        expect: {is_error: false}
      - name: never reached
        run: [touch, "{{marker}}.reached"]
    always:
      - name: clean up after {{env.DSN}}
        run: [touch, "{{marker}}"]
        expect: {is_error: false}
