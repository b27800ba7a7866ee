apiVersion: 1
providers:
  - name: mutuals
    type: file
    options: {path: /etc/grafana/dashboards}
