global:
  scrape_interval: 5s
  scrape_timeout: 5s
  evaluation_interval: 5s

rule_files:
  - rules/*.yml

scrape_configs:
  # Weft lists /metrics and one target for each fabric.
  - job_name: weft
    authorization:
      credentials_file: /run/weft/read/token
    http_sd_configs:
      - url: http://gateway:8470/v1/prometheus/targets
        refresh_interval: 5s
        authorization:
          type: Bearer # Prometheus 2.42 does not default it here.
          credentials_file: /run/weft/read/token
    # A timeout cannot be longer than its interval, so a fabric of 2,000 cables or more, which has
    # over 100,000 series, gets more of both. The rules need two samples in a minute.
    relabel_configs:
      - source_labels: [__meta_weft_links]
        regex: '[2-9]\d{3}|\d{5,}'
        target_label: __scrape_interval__
        replacement: 25s
      - source_labels: [__scrape_interval__]
        target_label: __scrape_timeout__
