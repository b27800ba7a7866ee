# Only so that Prometheus can find each copy.
apiVersion: v1
kind: Service
metadata:
  name: mutuals-sync
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: mutuals-sync}
  ports:
    - {name: metrics, port: 9464}
