# shellcheck shell=bash
# The cluster's certificates and kubeconfigs.

# certificate STEM SUBJECT [OPTION...]
certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$1.key" -out "$1.crt" -subj "${@:2}" 2>>"$PKI/log" || die "openssl failed; see $PKI/log"
}

# identity NAME SUBJECT [ALTERNATIVE_NAMES]: key, certificate and kubeconfig in $PKI/NAME.
identity() {
  install -Dm644 "$PKI/ca.crt" "$PKI/$1/ca.crt"
  certificate "$PKI/$1/tls" "$2" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" \
    -addext basicConstraints=CA:FALSE ${3:+-addext "subjectAltName=$3"}
  install -m600 /dev/stdin "$PKI/$1/kubeconfig" <<END
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: "https://$NET.1:6443", certificate-authority: ca.crt}}]
users: [{name: lab, user: {client-certificate: tls.crt, client-key: tls.key}}]
END
}

create_control_plane_pki() {
  local name
  mkdir "$PKI"
  certificate "$PKI/ca" /CN=lab
  openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/sa.key"
  identity api /CN=kube-apiserver "IP:$NET.1,IP:$SERVICES.1,DNS:kubernetes.default.svc"
  identity admin /O=system:masters/CN=admin
  for name in controller-manager scheduler proxy; do identity "$name" "/CN=system:kube-$name"; done
}

create_node_pki() { identity "$1" "/O=system:nodes/CN=system:node:$1" "IP:$(node_address "$1")"; }
