# Each alert has the labels fabric, node, guid, port, peer and peer_port.
#
# weft_port_link_ratio has those labels for each cabled port. To the power of 0 it is always 1, so
# a join with it adds the names and keeps the value. A counter less its least value in a window is
# its exact rise, where increase() would estimate.
groups:
  - name: weft-alerts
    rules:
      - alert: LinkDown
        # A link that keeps falling is left to LinkFlapping, even if each scrape finds it down.
        expr: |
          weft_port_link_ratio == 0
          unless on (instance, fabric, guid, port)
            {__name__=~"infiniband_(switch|hca)_port_link_downed_total"}
            - min_over_time({__name__=~"infiniband_(switch|hca)_port_link_downed_total"}[1m]) >= 2
        for: 10s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.fabric }}: {{ $labels.node }} port {{ $labels.port }} is down"
          description: "The cable to {{ $labels.peer }} port {{ $labels.peer_port }} has no link."

      - alert: LinkFlapping
        expr: |
          (
            {__name__=~"infiniband_(switch|hca)_port_link_downed_total"}
            - min_over_time({__name__=~"infiniband_(switch|hca)_port_link_downed_total"}[5m]) >= 3
          )
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.fabric }}: {{ $labels.node }} port {{ $labels.port }} is flapping"
          description: "The link to {{ $labels.peer }} port {{ $labels.peer_port }} fell {{ $value }} times in 5 minutes."

      - alert: SymbolErrors
        expr: |
          (
            {__name__=~"infiniband_(switch|hca)_port_symbol_error_total"}
            - min_over_time({__name__=~"infiniband_(switch|hca)_port_symbol_error_total"}[5m]) >= 10
          )
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.fabric }}: {{ $labels.node }} port {{ $labels.port }} has symbol errors"
          description: "It counted {{ $value | humanize }} in 5 minutes, on the cable from {{ $labels.peer }} port {{ $labels.peer_port }}."

      - alert: LinkDegraded
        expr: weft_port_link_ratio > 0 < 1
        for: 10s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.fabric }}: {{ $labels.node }} port {{ $labels.port }} is degraded"
          description: "The link to {{ $labels.peer }} port {{ $labels.peer_port }} runs at {{ $value | humanizePercentage }} of its cable's rate."

      - alert: PortCongested
        # A tick of PortXmitWait is a microsecond.
        expr: |
          (irate({__name__=~"infiniband_(switch|hca)_port_transmit_wait_total"}[1m]) / 1e6 > 0.1)
          * on (instance, fabric, guid, port) group_left (node, peer, peer_port) weft_port_link_ratio ^ 0
        for: 10s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.fabric }}: {{ $labels.node }} port {{ $labels.port }} is congested"
          description: "It waits {{ $value | humanizePercentage }} of the time to send to {{ $labels.peer }} port {{ $labels.peer_port }}."
