#!/bin/bash
# What scripts/node-test checks, inside its guest.
set -euo pipefail

release=(ingress-guard /chart.tgz --namespace ingress-guard --wait --timeout 10m)

step() {
  echo "== $* (at $(cut -d. -f1 /proc/uptime)s)"
}

expect() {
  if [[ $2 != *"$1"* ]]; then
    echo "expected $1, in: $2" >&2
    return 1
  fi
}

pods() {
  kubectl --namespace ingress-guard get pods --selector app.kubernetes.io/component=webhook --output "jsonpath=$1"
}

# Prints the API server's answer, and then its status code. kubectl is too slow here for steady writes.
create() {
  local namespace=$1 name=$2 host=$3
  curl --silent --max-time 60 --write-out ' %{http_code}' --cacert /k/ca.crt -H 'Authorization: Bearer test' \
    -H 'Content-Type: application/json' -A test \
    "https://127.0.0.1:6443/apis/networking.k8s.io/v1/namespaces/$namespace/ingresses" \
    --data '{"metadata": {"name": "'"$name"'"}, "spec": {"rules": [{"host": "'"$host"'"}]}}' | tr -d '\n'
  echo
}

write_steadily() {
  for ((number = 0; ; number++)); do
    [[ ! -e /k/stop ]] || return 0
    create shop "web-$number" "web-$number.example.com" || true
    sleep 0.5
  done
}

step "helm install --wait"
kubectl create --filename - <<END
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "blog"}}
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ingress-guard",
 "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
END
helm install "${release[@]}" >/dev/null
expect "true true" "$(pods '{.items[*].status.containerStatuses[0].ready}')"
expect --in-cluster "$(pods '{.items[0].spec.containers[0].args}')"
first_pods=$(pods '{.items[*].metadata.name}')

step "helm test"
address=$(kubectl --namespace ingress-guard get service ingress-guard --output 'jsonpath={.spec.clusterIP}')
dnsmasq --no-resolv --no-hosts --local=/local/ --bind-interfaces --listen-address=192.0.2.10 \
  --host-record="ingress-guard.ingress-guard.svc.cluster.local,$address"
expect "Succeeded" "$(helm test ingress-guard --namespace ingress-guard --timeout 5m)"

step "a denial"
expect " 201" "$(create shop web shop.example.com)"
expect "belongs to namespace shop [host-ownership]" "$(create blog web shop.example.com)"

step "the liveness probe has restarted no pod"
expect "0 0" "$(pods '{.items[*].status.containerStatuses[0].restartCount}')"

step "a rolling upgrade, which also brings the first defaults, under steady writes"
write_steadily >/k/writes &
writer=$!
helm upgrade "${release[@]}" --set podAnnotations.revision=second --set policy.defaults.labels.guarded=always >/dev/null
for pod in $first_pods; do
  kubectl --namespace ingress-guard wait "pod/$pod" --for delete --timeout 5m
done
touch /k/stop
wait $writer
if grep -v ' 201$' /k/writes; then
  echo "these writes failed" >&2
  exit 1
fi
writes=$(wc -l </k/writes)
echo "$writes of $writes writes succeeded"
((writes >= 20))
expect '"guarded":"always"' "$(create shop last last.example.com | tr -d ' ')"
expect "[host-ownership]" "$(create blog web web-0.example.com)"
