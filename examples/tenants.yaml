# Are my tenants really isolated?
#
#   ./weft apply examples/tenants.yaml
#   curl 127.0.0.1:8470/v1/connections
#   curl 127.0.0.1:8470/v1/fabrics/tenants/traffic/everyone
#
# Yes, if red-to-red is ESTABLISHED, both of blue's tries have FAILED with PKEY_VIOLATION, and 8 of
# the 12 flows among all four hosts are stalled.
#
# Now delete the lab, remove the partition 0x7fff below, and apply it again. blue-by-default
# connects, and no flow stalls: every port starts as a full member of the default partition, so
# partitions of their own do not keep tenants apart.

fabrics:
  - id: tenants
    fatTree: {radix: 4, hosts: 4}

partitions:
  - pkey: 0x10
    displayName: red
    members:
      - guid: 0x0200000200000000 # host00000
      - guid: 0x0200000200000004 # host00002
  - pkey: 0x20
    displayName: blue
    members:
      - guid: 0x0200000200000002 # host00001
      - guid: 0x0200000200000006 # host00003
  - {pkey: 0x7fff, members: [{guid: ALL, membership: LIMITED}]}

adapters:
  - {id: red-client, model: ib, node: host00000 HCA-1}
  - {id: red-server, model: ib, node: host00002 HCA-1}
  - {id: blue-client, model: ib, node: host00001 HCA-1}

listeners:
  - {id: red-service, adapter: red-server, port: 7471, autoAccept: true}

connections:
  - &to-red {id: red-to-red, adapter: red-client, peer: red-server, port: 7471, pkey: 0x10}
  # With async, a connect that fails does not fail the apply.
  - {<<: *to-red, id: blue-by-own-key, adapter: blue-client, pkey: 0x20, async: true}
  - {<<: *to-red, id: blue-by-default, adapter: blue-client, pkey: 0x7fff, async: true}

traffic:
  - {id: everyone, pattern: ALL_TO_ALL}
