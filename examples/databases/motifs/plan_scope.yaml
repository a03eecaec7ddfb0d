# yaml-language-server: $schema=../../../rondo.schema.json
# A plan holds the feature's DistSQL and nothing else.
keys:
  own_distsql: "(?i)^{{item}} {{feature.distsql}} [^;]*$"
rondo:
  - loop: [create, drop]
    block:
      - {motif: plan.yaml, with: {feature: "{{feature}}", operation: "{{item}}"}, echo: plan}
      - name: "{{feature.name}}: a {{item}} holds only its own DistSQL"
        assert: json(plan).steps.all(step, step.sql.matches(own_distsql))
        message: a plan may hold no physical DDL, index, migration, backfill or clean-up
  - name: "{{feature.name}}: an ALTER that needs physical work is refused"
    tool: database_gateway_plan_{{feature.name}}_rule
    args:
      database: "{{env.DB_NAME}}"
      table: t_{{feature.name}}
      column: not_in_the_table
      operation_type: alter
      algorithm_type: "{{feature.algorithm}}"
    expect: {is_error: true, json: {code: needs_physical_change}}
