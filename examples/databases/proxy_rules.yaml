# yaml-language-server: $schema=../../rondo.schema.json
# Five kinds of rule on ShardingSphere-Proxy, through DBHub. Each is created, seen to work in the physical
# databases (rules_0 and rules_1, which proxy_rules.sql makes), and dropped.
# The Proxy must be in front of MySQL, with those two as its ds_0 and ds_1.
version: 2
keys:
  sql: "{{rondo_dir}}/sql.sh"
  aes_key: example-key-4471
  rules:
    - name: Encrypt
      create: CREATE ENCRYPT RULE t_user (COLUMNS((NAME=phone,CIPHER=phone_cipher,TYPE(NAME=AES,PROPERTIES('aes-key-value'='{{aes_key}}')))))
      write: ["INSERT INTO t_user (id, phone) VALUES (1, '555-0100')"]
      read: SELECT id, phone FROM t_user WHERE phone = '555-0100'
      rows: [{id: 1, phone: 555-0100}]
      look: SELECT id, phone_cipher <> '555-0100', length(from_base64(phone_cipher)) FROM rules_0.t_user
      stored: "1\t1\t16"
      show: SHOW ENCRYPT RULES
      drop: [DELETE FROM t_user, DROP ENCRYPT RULE t_user]
    - name: Sharding
      create: CREATE SHARDING TABLE RULE t_order (RESOURCES(ds_0,ds_1),SHARDING_COLUMN=id,TYPE(NAME=MOD,PROPERTIES('sharding-count'=2)))
      write: ["INSERT INTO t_order (id) VALUES (1), (2), (3)"]
      read: SELECT id FROM t_order ORDER BY id
      rows: [{id: 1}, {id: 2}, {id: 3}]
      look: SELECT group_concat(id) FROM rules_0.t_order_0 UNION ALL SELECT group_concat(id) FROM rules_1.t_order_1
      stored: "2\n1,3"
      show: SHOW SHARDING TABLE RULES
      drop: [DELETE FROM t_order, DROP SHARDING TABLE RULE t_order]
    - name: Broadcast
      create: CREATE SHARDING BROADCAST TABLE RULES (t_country)
      write: ["INSERT INTO t_country (id) VALUES (1)"]
      read: SELECT id FROM t_country
      rows: [{id: 1}]
      look: SELECT a.id, b.id FROM rules_0.t_country a, rules_1.t_country b
      stored: "1\t1"
      show: SHOW SHARDING BROADCAST TABLE RULES
      drop: [DELETE FROM t_country, DROP SHARDING BROADCAST TABLE RULES t_country]
    - name: Readwrite-Splitting
      create: CREATE READWRITE_SPLITTING RULE rw (WRITE_RESOURCE=ds_0,READ_RESOURCES(ds_1),TYPE(NAME=RANDOM))
      write: ["INSERT INTO t_note (id) VALUES (1)"]
      # Nothing replicates here, so a read shows only the row that proxy_rules.sql put in the replica.
      read: SELECT id FROM t_note
      rows: [{id: 99}]
      look: SELECT id FROM rules_0.t_note
      stored: "1"
      show: SHOW READWRITE_SPLITTING RULES
      drop: [DELETE FROM t_note, DROP READWRITE_SPLITTING RULE rw]
    - name: Shadow
      create: CREATE SHADOW RULE sh(SOURCE=ds_0,SHADOW=ds_1,t_visit((by_id,TYPE(NAME=VALUE_MATCH,PROPERTIES('operation'='insert','column'='id','value'='1')))))
      write: ["INSERT INTO t_visit (id) VALUES (1)", "INSERT INTO t_visit (id) VALUES (2)"]
      read: SELECT id FROM t_visit
      rows: [{id: 2}]
      look: SELECT a.id, b.id FROM rules_0.t_visit a, rules_1.t_visit b
      stored: "2\t1"
      show: SHOW SHADOW RULES
      drop: [DELETE FROM t_visit, DROP SHADOW RULE sh, DROP SHADOW ALGORITHM by_id]
secrets: ["{{aes_key}}"]
server:
  command: dbhub
  args: [--config, "{{rondo_dir}}/config/dbhub.toml", --transport, stdio]
x-statement: &statement {tool: execute_sql, expect: {json: {success: true}}}

tests:
  - name: "{{item.name}}"
    loop: "{{rules}}"
    steps:
      - {<<: *statement, name: create the rule, args: {sql: "{{item.create}}"}}
      - name: the Proxy lists the rule
        tool: execute_sql
        args: {sql: "{{item.show}}"}
        grab: data.statements.0.count
        expect: {equals: 1}
      - {<<: *statement, name: write through the rule, loop: "{{item.write}}", args: {sql: "{{item}}"}}
      - name: read through the rule
        tool: execute_sql
        args: {sql: "{{item.read}}"}
        grab: data.statements.0.rows
        expect: {equals: "{{item.rows}}"}
      - name: the physical databases show its effect
        run: ["{{sql}}", --physical, "{{item.look}}"]
        expect: {equals: "{{item.stored}}"}

after_each:
  - {<<: *statement, name: "{{item}}", loop: "{{item.drop}}", args: {sql: "{{item}}"}}
  - {name: the rule is gone, run: ["{{sql}}", "{{item.show}}"], expect: {equals: ""}}

teardown:
  - name: empty the shadow table, which a DELETE through the Proxy does not reach
    run: ["{{sql}}", --physical, DELETE FROM rules_1.t_visit]
    expect: {equals: ""}
