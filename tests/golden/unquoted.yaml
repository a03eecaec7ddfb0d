rondo:
  - tool: {{name}} now
