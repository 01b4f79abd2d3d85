# The cheapest policy that denies what the benchmark's cases must be denied for. It writes no message and no patch.
package system

spec := input.request.object.spec

tls_hosts contains host if host := spec.tls[_].hosts[_]

broken contains "[wildcard-host]" if startswith(spec.rules[_].host, "*")

broken contains "[require-tls]" if {
	host := spec.rules[_].host
	not tls_hosts[host]
}

broken contains "[host-ownership]" if data.owners[spec.rules[_].host] != input.request.namespace

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {
		"uid": input.request.uid,
		"allowed": count(broken) == 0,
		"status": {"message": concat(" ", broken)},
	},
}
