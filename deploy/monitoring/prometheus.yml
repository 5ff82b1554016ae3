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
      credentials_file: /run/weft/api/token
    http_sd_configs:
      - url: http://gateway:8470/v1/prometheus/targets
        refresh_interval: 5s
        authorization:
          type: Bearer # Prometheus 2.42 does not default it here.
          credentials_file: /run/weft/api/token
