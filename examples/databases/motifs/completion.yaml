# yaml-language-server: $schema=../../../rondo.schema.json
# Completion offers exactly the feature's algorithms or values.
rondo:
  - name: "{{feature.name}}: completion offers its own values"
    complete: {prompt: "plan_{{feature.name}}_rule", argument: "{{feature.completes.argument}}", value: ""}
    grab: values
    expect: {equals: "{{feature.completes.values}}"}
  - name: "{{feature.name}}: the prompt names its tool"
    prompt: plan_{{feature.name}}_rule
    args: {operation_type: create}
    expect: {contains: "database_gateway_plan_{{feature.name}}_rule"}
