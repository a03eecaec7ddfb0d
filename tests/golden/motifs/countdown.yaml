rondo:
  - set: {next: int(n) - 1}
  - {motif: countdown.yaml, when: int(next) > 0, with: {n: "{{next}}"}}
