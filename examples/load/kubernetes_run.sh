#!/bin/sh
# Usage: sh kubernetes_run.sh URL
# Runs kubernetes_job.yml in kubectl's current namespace, and writes shard-*.json and load.html here.
# It has never run in a cluster with nodes, so its `kubectl wait` and `kubectl logs` are untried.
set -eu
here=$(dirname "$0")

kubectl create configmap ocarina-load --from-file "$here/sums.yaml" \
  --from-literal "url=$1" --from-literal "start=$(($(date +%s) + 60))"
kubectl create --filename "$here/kubernetes_job.yml"
kubectl wait job/ocarina-load --for condition=Complete --timeout 10m

for index in 0 1 2 3; do
  kubectl logs --tail=-1 --selector "job-name=ocarina-load,batch.kubernetes.io/job-completion-index=$index" |
    sed -n 's/^report: //p' | base64 -d | gzip -d > "shard-$index.json"
done
kubectl delete job/ocarina-load configmap/ocarina-load
ocarina merge shard-[0-3].json --report html=load.html
