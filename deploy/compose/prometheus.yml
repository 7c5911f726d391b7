global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: adit
    static_configs:
      - targets: [coordinator:9918]
        labels: { farm: compose }
