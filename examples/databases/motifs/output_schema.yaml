# yaml-language-server: $schema=../../../rondo.schema.json
# A planning tool promises no field that its feature lacks.
keys:
  common: [plan_id, status, steps, resources_to_read, issues]
rondo:
  - name: "{{feature.name}}: the output schema has only fields that it supports"
    list: tools
    grab: '#(name=="database_gateway_plan_{{feature.name}}_rule").outputSchema.properties|@keys'
    expect: {rule: "output.all(field, field in json(common) + json(feature).fields)"}
