# yaml-language-server: $schema=../../rondo.schema.json
# Holds a server that plans and applies ShardingSphere rules to its contracts, for each of six features.
# Name your server with --server. workflows.sql has the physical tables.
keys:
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
x-each: &each
  loop: "{{features}}"
  with: {feature: "{{item}}"}
rondo:
  - {<<: *each, motif: motifs/completion.yaml}
  - {<<: *each, motif: motifs/plan_scope.yaml}
  - {<<: *each, motif: motifs/resources.yaml}
  - {<<: *each, motif: motifs/output_schema.yaml}
  - {<<: *each, motif: motifs/unknown_algorithm.yaml}
  - {<<: *each, motif: motifs/secrets.yaml}
  - {<<: *each, motif: motifs/approval.yaml}
  - {<<: *each, motif: motifs/drop.yaml}
