# yaml-language-server: $schema=../../rondo.schema.json
# Fills a new database and reads it back. This server answers with Python literals, and reports errors as plain text.
server:
  command: uvx
  args: [--with, mcp==1.30.0, mcp-server-sqlite==2025.4.25, --db-path, "{{tmp_dir}}/shop.db"]
keys:
  tea: 4.5
defaults:
  expect: {not_matches: '(?i)^(database )?error'}
rondo:
  - name: make a table
    tool: create_table
    args: {query: "CREATE TABLE goods (name TEXT PRIMARY KEY, price REAL)"}
    result:
      - type: text
        text: Table created successfully
  - name: add {{item.name}}
    loop:
      - {name: tea, price: "{{tea}}"}
      - {name: scone, price: 3}
    tool: write_query
    args: {query: "INSERT INTO goods VALUES ('{{item.name}}', {{item.price}})"}
    expect: {json: [{affected_rows: 1}]}
  - name: the price list
    tool: read_query
    args: {query: SELECT * FROM goods ORDER BY name}
    grab: "#.name"
    expect: {equals: [scone, tea]}
    result:
      - type: text
        text: "[{'name': 'scone', 'price': 3.0}, {'name': 'tea', 'price': 4.5}]"
