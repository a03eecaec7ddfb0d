# yaml-language-server: $schema=../../../rondo.schema.json
# The server does not vouch for an algorithm that it does not know.
rondo:
  - block:
      - {motif: plan.yaml, with: {feature: "{{feature}}"}, echo: known}
      - {motif: plan.yaml, with: {feature: "{{feature}}", algorithm: NO_SUCH_ALGORITHM}, echo: unknown}
      - name: "{{feature.name}}: only an unknown algorithm is unconfirmed"
        assert: json(known).status == "planned" && json(unknown).status == "unconfirmed"
