# What does an incast do to its neighbours?
#
#   ./weft apply examples/incast.yaml
#   curl 127.0.0.1:8470/v1/fabrics/incast/traffic
#
# Each leaf has five hosts and one uplink, all at 12.5 GB/s. Three hosts of the second leaf send to
# host00000, on the first. Compare the meanFlowBytesPerSecond of two pairs that take no part:
#
#   neighbour   3.125 GB/s   a quarter of its link: it shares the uplink with the three senders
#   bystander   12.5 GB/s    all of it: it stays inside the target's leaf
#
# So the harm follows the shared cable, not the target. portXmitWait rises at leaf0001 port 6, that
# uplink. Hardware's back-pressure would spread further than this.

fabrics:
  - id: incast
    fatTree: {radix: 6, hosts: 10, oversubscription: 5}

traffic:
  - id: storm
    pattern: INCAST
    target: host00000 HCA-1
    hosts: [host00000 HCA-1, host00005 HCA-1, host00006 HCA-1, host00007 HCA-1]

  # An incast of two hosts is one flow, from the second to the first.
  - id: neighbour
    pattern: INCAST
    hosts: [host00001 HCA-1, host00008 HCA-1]

  - id: bystander
    pattern: INCAST
    hosts: [host00002 HCA-1, host00003 HCA-1]
