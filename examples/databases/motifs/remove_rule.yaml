# yaml-language-server: $schema=../../../rondo.schema.json
# Clean-up that does not depend on the server under test: drops the feature's rule if the Proxy has it.
keys:
  sql: "{{rondo_dir}}/../sql.sh"
rondo:
  - when: has(json(feature).show)
    block:
      - name: "{{feature.name}}: look for a rule"
        run: ["{{sql}}", "{{feature.show}}"]
        echo: rules
        expect: {no_secrets: false}   # the Proxy itself shows keys in clear
      - name: "{{feature.name}}: remove it"
        when: rules.trim() != ""
        run: ["{{sql}}", "{{feature.remove}}"]
        expect: {equals: ""}
