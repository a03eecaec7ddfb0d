# yaml-language-server: $schema=../../../rondo.schema.json
# A plan sends its reader to the feature's own resources, and they exist.
keys:
  own: shardingsphere://features/{{feature.name}}/
rondo:
  - block:
      - {motif: plan.yaml, with: {feature: "{{feature}}"}, echo: plan}
      - name: "{{feature.name}}: resources_to_read are its own"
        assert: size(json(plan).resources_to_read) > 0 && json(plan).resources_to_read.all(uri, uri.startsWith(own))
      - name: "{{feature.name}}: each resource can be read"
        loop: "{{plan.resources_to_read}}"
        resource: "{{item}}"
        expect: {rule: type(output) == map}
