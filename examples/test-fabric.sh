#!/bin/sh
# Starts a Weft on a free port, checks that a cut cable shows in the metrics, and cleans up.
# It needs curl, and weft on the PATH or in WEFT_PROGRAM.
set -eu

log=$(mktemp)
"${WEFT_PROGRAM:-weft}" up --ephemeral --port 0 >"$log" &
weft=$!
trap 'kill $weft 2>/dev/null && wait $weft || :; rm -f "$log"' EXIT
trap 'exit 1' INT TERM

# Weft prints its URL once it can take calls.
until url=$(grep -o 'http://[^ ]*' "$log"); do
  kill -0 $weft 2>/dev/null || exit 1 # It has said why.
  sleep 0.1
done

api() {
  path=$1
  shift
  answer=$(curl --silent --show-error --fail-with-body --noproxy '*' "$url/v1/$path" "$@") ||
    { printf '%s\n' "$answer" >&2 && exit 1; }
}

api fabrics -d '{"id": "lab", "fatTree": {"radix": 8, "hosts": 32}}'
api fabrics/lab/faults -d '{"fabricPort": "leaf0000/ports/5", "linkDown": {}}'
api fabrics/lab/metrics

downed=$(printf '%s\n' "$answer" | grep -c '^infiniband_switch_port_link_downed_total{.*} 1$') || :
echo "$downed ports counted the cut."
[ "$downed" = 2 ]
