apiVersion: 1
providers:
  - name: Adit
    folder: Adit
    type: file
    options: { path: /etc/grafana/dashboards }
