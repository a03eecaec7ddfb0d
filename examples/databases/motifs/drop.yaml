# yaml-language-server: $schema=../../../rondo.schema.json
# A drop takes the rule away, and nothing else.
keys:
  sql: "{{rondo_dir}}/../sql.sh"
  tables: >-
    SELECT table_schema, table_name FROM information_schema.tables
    WHERE table_name LIKE 't_{{feature.name}}%' ORDER BY 1, 2
rondo:
  - block:
      - name: "{{feature.name}}: it has physical tables"
        run: ["{{sql}}", --physical, "{{tables}}"]
        echo: before
        expect: {contains: "t_{{feature.name}}"}
      - {motif: apply.yaml, with: {feature: "{{feature}}", operation: create}}
      - name: "{{feature.name}}: the Proxy has the rule"
        when: has(json(feature).show)
        run: ["{{sql}}", "{{feature.show}}"]
        expect: {contains: "t_{{feature.name}}"}
      - {motif: apply.yaml, with: {feature: "{{feature}}", operation: drop}}
      - name: "{{feature.name}}: a drop removes the rule"
        when: has(json(feature).show)
        run: ["{{sql}}", "{{feature.show}}"]
        expect: {equals: ""}
      - name: "{{feature.name}}: a drop leaves the physical tables"
        run: ["{{sql}}", --physical, "{{tables}}"]
        expect: {equals: "{{before}}"}
    always:
      - {motif: remove_rule.yaml, with: {feature: "{{feature}}"}}
