# yaml-language-server: $schema=../../../rondo.schema.json
# Nothing is applied that was not previewed and approved.
keys:
  sql: "{{rondo_dir}}/../sql.sh"
x-unchanged: &unchanged
  when: has(json(feature).show)
  run: ["{{sql}}", "{{feature.show}}"]
  expect: {equals: ""}
rondo:
  - block:
      - {motif: plan.yaml, with: {feature: "{{feature}}"}, echo: plan}
      - name: "{{feature.name}}: apply without a preview is refused"
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: review-then-execute, approved_steps: "{{plan.steps.#.id}}"}
        expect: {is_error: true, json: {code: preview_required}}
      - {<<: *unchanged, name: "{{feature.name}}: that refusal changed nothing"}
      - name: "{{feature.name}}: preview"
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: preview}
        expect: {json: {status: previewed}}
      - name: "{{feature.name}}: apply of unapproved steps is refused"
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: review-then-execute, approved_steps: [another-step]}
        expect: {is_error: true, json: {code: approval_required}}
      - {<<: *unchanged, name: "{{feature.name}}: the preview and that refusal changed nothing"}
    always:
      - {motif: remove_rule.yaml, with: {feature: "{{feature}}"}}
