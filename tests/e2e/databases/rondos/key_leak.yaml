# Fails: the Proxy shows an Encrypt rule's key to anyone who lists the rules.
secrets: ["{{aes_key}}"]
server:
  command: dbhub
  args: [--transport, stdio]
rondo:
  - block:
      - name: create the rule
        tool: execute_sql
        args:
          sql: CREATE ENCRYPT RULE t_user (COLUMNS((NAME=phone,CIPHER=phone_cipher,TYPE(NAME=AES,PROPERTIES('aes-key-value'='{{aes_key}}')))))
        expect: {is_error: false}
      - name: list the rules
        tool: execute_sql
        args: {sql: SHOW ENCRYPT RULES}
        expect: {no_secrets: true}
    always:
      - name: drop the rule
        tool: execute_sql
        args: {sql: DROP ENCRYPT RULE t_user}
        expect: {is_error: false}
  - name: no secret is left to list
    tool: execute_sql
    args: {sql: SHOW ENCRYPT RULES}
    expect: {no_secrets: true}
