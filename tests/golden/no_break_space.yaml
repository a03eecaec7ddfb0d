rondo:
  - name: a
    assert: true
