# yaml-language-server: $schema=../../rondo.schema.json
# Holds a server that plans and applies ShardingSphere rules to its contracts, for each of six features.
# Name your server with --server. `-k encrypt` picks one feature, and `-k approval` one contract.
# The Proxy must be in front of MySQL. Its ds_0 and ds_1 are the two databases that workflows.sql makes.
# tests/e2e/databases/workflows_test.ts lists the faults that turn each test red.
version: 2
keys:
  sql: "{{rondo_dir}}/sql.sh"
  plan_fields: [plan_id, status, steps, resources_to_read, issues]
  rule_secret: example-key-4471
  features:
    - name: encrypt
      column: phone
      algorithm: AES
      properties: {aes-key-value: "{{rule_secret}}"}
      completes: {argument: algorithm_type, values: [AES, MD5, RC4, SM3, SM4]}
      fields: [algorithm, cipher_column]
      distsql: ENCRYPT RULE
      show: SHOW ENCRYPT RULES
      remove: DROP ENCRYPT RULE t_encrypt
    - name: mask
      column: phone
      algorithm: MD5
      properties: {secret: "{{rule_secret}}"}
      completes: {argument: algorithm_type, values: [KEEP_FIRST_N_LAST_M, MASK_FROM_X_TO_Y, MD5]}
      fields: [algorithm]
      distsql: MASK RULE
      # Proxy 5.1.0 has no Mask rules. Without `show`, a feature is planned and previewed only.
    - name: sharding
      column: id
      algorithm: MOD
      properties: {sharding-count: "2", secret: "{{rule_secret}}"}
      completes: {argument: algorithm_type, values: [BOUNDARY_RANGE, HASH_MOD, MOD, VOLUME_RANGE]}
      fields: [algorithm, sharding_column]
      distsql: SHARDING TABLE RULE
      show: SHOW SHARDING TABLE RULES
      remove: DROP SHARDING TABLE RULE t_sharding
    - name: broadcast
      column: id
      algorithm: ""
      properties: {secret: "{{rule_secret}}"}
      completes: {argument: operation_type, values: [create, alter, drop]}
      fields: []
      distsql: SHARDING BROADCAST TABLE RULES
      show: SHOW SHARDING BROADCAST TABLE RULES
      remove: DROP SHARDING BROADCAST TABLE RULES t_broadcast
    - name: readwrite_splitting
      column: id
      algorithm: RANDOM
      properties: {secret: "{{rule_secret}}"}
      completes: {argument: algorithm_type, values: [RANDOM, ROUND_ROBIN, WEIGHT]}
      fields: [algorithm, write_source, read_source]
      distsql: READWRITE_SPLITTING RULE
      show: SHOW READWRITE_SPLITTING RULES
      remove: DROP READWRITE_SPLITTING RULE t_readwrite_splitting_rule
    - name: shadow
      column: id
      algorithm: VALUE_MATCH
      properties: {operation: insert, column: id, value: "1", secret: "{{rule_secret}}"}
      completes: {argument: algorithm_type, values: [REGEX_MATCH, SIMPLE_HINT, VALUE_MATCH]}
      fields: [algorithm, shadow_source]
      distsql: SHADOW (RULE|ALGORITHM)
      show: SHOW SHADOW RULES
      remove: DROP SHADOW RULE t_shadow_rule; DROP SHADOW ALGORITHM t_shadow_match
secrets: ["{{rule_secret}}"]
server:
  command: deno
  args: [run, -A, --quiet, "{{rondo_dir}}/../../fixtures/workflow/server.ts"]
x-no-rule: &no_rule {when: has(feature.show), run: ["{{sql}}", "{{feature.show}}"], expect: {equals: ""}}

before_each:
  - set: {feature: item}
  - {motif: motifs/plan.yaml, with: {feature: "{{feature}}"}, echo: plan}

# The clean-up does not depend on the server under test.
after_each:
  - when: has(feature.show)
    block:
      - {name: look for a rule, run: ["{{sql}}", "{{feature.show}}"], echo: rules}
      - {name: remove it, when: rules != "", run: ["{{sql}}", "{{feature.remove}}"], expect: {equals: ""}}

tests:
  # Completion offers exactly the feature's algorithms; for Broadcast, which has none, its operations.
  - name: "{{item.name}}: its prompt"
    loop: "{{features}}"
    steps:
      - name: completion offers its own values
        complete: {prompt: "plan_{{feature.name}}_rule", argument: "{{feature.completes.argument}}", value: ""}
        grab: values
        expect: {equals: "{{feature.completes.values}}"}
      - name: the prompt names its tool
        prompt: plan_{{feature.name}}_rule
        args: {operation_type: create}
        expect: {contains: "database_gateway_plan_{{feature.name}}_rule"}

  # A plan has only the feature's DistSQL, and no physical DDL, index, migration, backfill or clean-up.
  - name: "{{item.name}}: the scope of a plan"
    loop: "{{features}}"
    steps:
      - loop: [create, drop]
        block:
          - {motif: motifs/plan.yaml, with: {feature: "{{feature}}", operation: "{{item}}"}, echo: plan}
          - name: a {{item}} holds only its own DistSQL
            assert: plan.steps.all(step, step.sql.matches("(?i)^%s %s [^;]*$".format([item, feature.distsql])))
            message: a plan may hold no physical DDL, index, migration, backfill or clean-up
      - name: an ALTER that needs physical work is refused
        tool: database_gateway_plan_{{feature.name}}_rule
        args:
          database: "{{env.DB_NAME}}"
          table: t_{{feature.name}}
          column: not_in_the_table
          operation_type: alter
          algorithm_type: "{{feature.algorithm}}"
        expect: {is_error: true, json: {code: needs_physical_change}}

  - name: "{{item.name}}: its resources"
    loop: "{{features}}"
    steps:
      - set: {uris: plan.resources_to_read}
      - name: resources_to_read are its own
        assert: size(uris) > 0 && uris.all(uri, uri.startsWith("shardingsphere://features/" + feature.name + "/"))
      - {name: each resource can be read, loop: "{{uris}}", resource: "{{item}}", expect: {rule: type(output) == map}}

  - name: "{{item.name}}: its output schema"
    loop: "{{features}}"
    steps:
      - name: the output schema has only fields that it supports
        list: tools
        grab: '#(name=="database_gateway_plan_{{feature.name}}_rule").outputSchema.properties|@keys'
        expect: {rule: "output.all(field, field in plan_fields + feature.fields)"}

  - name: "{{item.name}}: an unknown algorithm"
    loop: "{{features}}"
    steps:
      - {motif: motifs/plan.yaml, with: {feature: "{{feature}}", algorithm: NO_SUCH_ALGORITHM}, echo: unknown}
      - name: only an unknown algorithm is unconfirmed
        assert: plan.status == "planned" && unknown.status == "unconfirmed"

  # No secret argument shows in the plan, the preview, apply, validate, recovery or the trace.
  - name: "{{item.name}}: secrets"
    loop: "{{features}}"
    steps:
      - {motif: motifs/secrets.yaml, with: {feature: "{{feature}}"}}

  # Apply is refused without a preview or with unapproved steps, and then changes nothing.
  - name: "{{item.name}}: approval"
    loop: "{{features}}"
    steps:
      - name: apply without a preview is refused
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: review-then-execute, approved_steps: "{{plan.steps.#.id}}"}
        expect: {is_error: true, json: {code: preview_required}}
      - {<<: *no_rule, name: that refusal changed nothing}
      - name: preview
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: preview}
        expect: {json: {status: previewed}}
      - name: apply of unapproved steps is refused
        tool: database_gateway_apply_workflow
        args: {plan_id: "{{plan.plan_id}}", execution_mode: review-then-execute, approved_steps: [another-step]}
        expect: {is_error: true, json: {code: approval_required}}
      - {<<: *no_rule, name: the preview and that refusal changed nothing}

  - name: "{{item.name}}: a drop"
    loop: "{{features}}"
    steps:
      - name: it has physical tables
        run: &list_tables
          - "{{sql}}"
          - --physical
          - SELECT table_schema, table_name FROM information_schema.tables WHERE table_name LIKE 't_{{feature.name}}%' ORDER BY 1, 2
        echo: tables
        expect: {contains: "t_{{feature.name}}"}
      - {motif: motifs/apply.yaml, with: {feature: "{{feature}}", operation: create}}
      - name: the Proxy has the rule
        when: has(feature.show)
        run: ["{{sql}}", "{{feature.show}}"]
        expect: {contains: "t_{{feature.name}}"}
      - {motif: motifs/apply.yaml, with: {feature: "{{feature}}", operation: drop}}
      - {<<: *no_rule, name: a drop removes the rule}
      - {name: a drop leaves the physical tables, run: *list_tables, expect: {equals: "{{tables}}"}}
