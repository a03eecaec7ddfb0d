```yaml
rondo: [{assert: true}]
```
