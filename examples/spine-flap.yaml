# Does my alert fire when a spine link flaps?
#
#   docker compose up --wait
#   export WEFT_TOKEN=$(docker compose exec gateway cat /run/weft/api/token)
#   ./weft apply examples/spine-flap.yaml
#
# Within half a minute, http://127.0.0.1:9090/alerts shows LinkFlapping for leaf0000 port 5 and
# spine0000 port 1, the two ends of the cable. LinkDown must stay quiet: the link always comes back.
# To try a rule of your own, see docs/prometheus.md.
#
# The job never stalls, because its routes move to the other spines. Its stalledFlowCount stays 0:
#
#   curl -H "Authorization: Bearer $WEFT_TOKEN" 127.0.0.1:8470/v1/fabrics/spine-flap/traffic/job

fabrics:
  - id: spine-flap
    fatTree: {radix: 8, hosts: 32}

traffic:
  - id: job
    pattern: RING_ALL_REDUCE
    demandBytesPerSecond: 1e9

faults:
  - id: flap
    fabricPort: leaf0000/ports/5
    flap: {down: 1s, up: 1s}
    startDelay: 2s
    duration: 10m
