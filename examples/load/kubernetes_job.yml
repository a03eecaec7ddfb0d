# Four pods make one load. Each ends its log with its report, so no shared volume is needed.
# kubernetes_run.sh starts this job, fetches the reports and merges them.
# kube-apiserver 1.34 accepts it under strict validation.
apiVersion: batch/v1
kind: Job
metadata:
  name: ocarina-load
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that ran again would not run with the others.
  backoffLimit: 0
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: load
          # Your own: any image with a shell, gzip, base64, and the ocarina binary on its PATH.
          image: ocarina:local
          workingDir: /load
          command:
            - sh
            - -ec
            - |
              report=$(mktemp)
              # Exit 1 is about this shard alone. The verdict is merge's.
              ocarina load sums.yaml --vus 40 --duration 1m --threshold 'p95<500ms' --threshold 'error_rate<1%' \
                --shard "$((JOB_COMPLETION_INDEX + 1))/4" --start-at "$START_AT" --report "json=$report" || [ $? = 1 ]
              gzip < "$report" | base64 | sed 's/^/report: /'
          env:
            - name: MCP_URL
              valueFrom: {configMapKeyRef: {name: ocarina-load, key: url}}
            - name: START_AT
              valueFrom: {configMapKeyRef: {name: ocarina-load, key: start}}
          resources:
            # A CPU limit would throttle Ocarina, and show as latency.
            requests: {cpu: "1", memory: 256Mi}
          volumeMounts:
            - {name: load, mountPath: /load, readOnly: true}
      volumes:
        - name: load
          configMap: {name: ocarina-load}
