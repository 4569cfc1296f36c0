# shellcheck shell=bash
# The Kubernetes client against a real API server, under ThreadSanitizer. The tests themselves are in tests/kube/.
# shellcheck source=../harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../harness.sh"

TESTS=$BUILD/races/tests/kube-tests

client() { control env LAB="$REPO/lab/lab" "$TESTS" "--gtest_filter=$1"; }

start_lab --control-only
names=$("$TESTS" --gtest_list_tests | awk '/^[A-Za-z]+\.$/ { suite = $1 } /^  / { print suite $1 }')
[[ -n $names ]] || die "kube-tests lists no test"
for name in $names; do check client "$name"; done
