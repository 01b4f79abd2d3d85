# Three of ingress-guard's rules and the defaults of policy.yaml. data.owners maps a host to its namespace.
package guard

validate := answer({"allowed": true}) if {
	count(denials) == 0
} else := answer({"allowed": false, "status": {"code": 403, "message": concat("\n", denials)}})

mutate := answer({"allowed": true}) if {
	count(patch) == 0
} else := answer({"allowed": true, "patchType": "JSONPatch", "patch": base64.encode(json.marshal(patch))})

answer(response) := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": object.union(response, {"uid": input.request.uid}),
}

hosts := {rule.host | some rule in input.request.object.spec.rules}

tls_hosts := {host | host := input.request.object.spec.tls[_].hosts[_]}

denials contains sprintf("%q has no TLS entry [require-tls]", [host]) if {
	some host in hosts - tls_hosts
	not concat("", ["*", substring(host, indexof(host, "."), -1)]) in tls_hosts
}

denials contains sprintf("%q is a wildcard [wildcard-host]", [host]) if {
	some host in hosts
	startswith(host, "*")
}

denials contains sprintf("%q belongs to namespace %s [host-ownership]", [host, owner]) if {
	some host in hosts
	owner := data.owners[host]
	owner != input.request.namespace
}

patch contains {"op": "add", "path": "/spec/ingressClassName", "value": "nginx"} if {
	not input.request.object.spec.ingressClassName
}

patch contains {"op": "add", "path": "/metadata/annotations/cert-manager.io~1cluster-issuer", "value": "letsencrypt"} if {
	annotations := input.request.object.metadata.annotations
	not annotations["cert-manager.io/cluster-issuer"]
}

patch contains {"op": "add", "path": "/metadata/annotations", "value": {"cert-manager.io/cluster-issuer": "letsencrypt"}} if {
	not input.request.object.metadata.annotations
}
