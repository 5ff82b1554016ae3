# What Grafana's panels read. Each rule keeps a few series for each fabric, so a panel costs the same
# on a fabric of any size.
groups:
  - name: weft-dashboard
    rules:
      - record: fabric:weft_links_down:count
        expr: sum by (instance, fabric) (weft_port_link_ratio == bool 0) / 2

      - record: fabric:weft_links_degraded:count
        expr: sum by (instance, fabric) (weft_port_link_ratio % 1 > bool 0) / 2

      - record: fabric:weft_hosts_transmit_bytes:irate
        expr: sum by (instance, fabric) (irate(infiniband_hca_port_transmit_data_bytes_total[1m]))

      - record: fabric:weft_hosts_receive_bytes:irate
        expr: sum by (instance, fabric) (irate(infiniband_hca_port_receive_data_bytes_total[1m]))

      - record: port:weft_transmit_bytes:top10_irate
        expr: |
          topk by (instance, fabric) (10,
            irate({__name__=~"infiniband_(switch|hca)_port_transmit_data_bytes_total"}[1m]) > 0)
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0

      - record: port:weft_waiting_ratio:top10_irate
        expr: |
          topk by (instance, fabric) (10,
            irate({__name__=~"infiniband_(switch|hca)_port_transmit_wait_total"}[1m]) / 1e6 > 0)
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0

      - record: port:weft_link_ratio:bottom20
        expr: bottomk by (instance, fabric) (20, weft_port_link_ratio < 1)

      # Only the counters that are above 0.
      - record: port:weft_errors:total
        expr: |
          label_replace(
            {__name__=~"infiniband_(switch|hca)_port_(symbol_error|link_downed|link_error_recovery|receive_errors|receive_remote_physical_errors|receive_switch_relay_errors|transmit_discards|transmit_constraint_errors|receive_constraint_errors)_total"} > 0,
            "counter", "$1", "__name__", "infiniband_[a-z]+_port_(.*)_total")
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0
