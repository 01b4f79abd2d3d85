#!/bin/bash
# The first process of the guest of scripts/node-test. It starts a cluster of one node, runs the scenario, and
# switches the guest off. It changes kernel settings, so it refuses to run anywhere else.
if [[ $$ != 1 ]] || ! grep -qs 'init=/init.sh' /proc/cmdline; then
  echo "this is the init of an emulated guest" >&2
  exit 1
fi
export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root KUBECONFIG=/k/config
node=192.0.2.10

prepare_machine() {
  mount -o remount,rw /
  mount --make-rshared /
  mount -t cgroup2 none /sys/fs/cgroup
  mkdir -p /dev/pts /dev/shm /log /etc/cni/net.d /etc/containerd
  mount -t devpts devpts /dev/pts
  mount -t tmpfs tmpfs /dev/shm
  ln -sfn /proc/self/fd /dev/fd
  hostname node
  modprobe --all overlay br_netfilter dummy veth nf_conntrack
  ip link set lo up
  ip link add d0 type dummy
  ip address add $node/24 dev d0
  ip link set d0 up
  ip route add default dev d0
  sysctl -qw net.ipv4.ip_forward=1
  printf '127.0.0.1 localhost\n%s node\n' $node >/etc/hosts
  : >/etc/resolv.conf
}

write_settings() {
  cat >/etc/cni/net.d/10.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "198.51.100.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
  cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
cni.bin_dir = "/usr/lib/cni"
END
  echo 'test,admin,1,"system:masters"' >tokens
  cat >config <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "node",
 "clusters": [{"name": "node", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": "/k/ca.crt"}}],
 "users": [{"name": "admin", "user": {"token": "test"}}],
 "contexts": [{"name": "node", "context": {"cluster": "node", "user": "admin"}}]}
END
  cat >kubelet.json <<END
{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
 "cgroupDriver": "cgroupfs", "failSwapOn": false, "clusterDomain": "cluster.local", "clusterDNS": ["$node"],
 "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
 "authorization": {"mode": "AlwaysAllow"},
 "imageGCHighThresholdPercent": 100, "evictionHard": {"nodefs.available": "1%"}}
END
}

start() {
  "$@" >"/log/$1" 2>&1 &
}

start_cluster() {
  start containerd
  start etcd --data-dir etcd --unsafe-no-fsync
  start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node \
    --tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens --authorization-mode RBAC \
    --service-account-key-file sa.key --service-account-signing-key-file sa.key --service-account-issuer test \
    --service-cluster-ip-range 203.0.113.0/24 --kubelet-preferred-address-types InternalIP
  until curl -sf --cacert ca.crt -H 'Authorization: Bearer test' https://127.0.0.1:6443/readyz >/dev/null; do
    sleep 3
  done
  for archive in /images/*.tar; do
    ctr --namespace k8s.io images import "$archive"
  done
  # Every controller that does not run leaves time for the others.
  start kube-controller-manager --kubeconfig config --leader-elect=false --secure-port 0 \
    --root-ca-file ca.crt --service-account-private-key-file sa.key \
    --controllers deployment,replicaset,endpointslice,serviceaccount,root-ca-cert-publisher,nodelifecycle,disruption
  start kube-scheduler --kubeconfig config --leader-elect=false --secure-port 0
  start kubelet --config kubelet.json --kubeconfig config --node-ip $node \
    --container-runtime-endpoint unix:///run/containerd/containerd.sock
  start kube-proxy --kubeconfig config --proxy-mode iptables --cluster-cidr 198.51.100.0/24
  until kubectl wait --for=condition=Ready node/node --timeout=60s 2>/dev/null; do
    sleep 3
  done
}

cd /k || exit
prepare_machine
write_settings
start_cluster
if bash /scenario.sh; then
  echo "node-test: passed"
else
  kubectl --namespace ingress-guard describe pods
  kubectl --namespace ingress-guard logs --selector app.kubernetes.io/name=ingress-guard --tail 20
  tail -n 10 /log/*
  echo "node-test: FAILED"
fi
echo o >/proc/sysrq-trigger
sleep 60
