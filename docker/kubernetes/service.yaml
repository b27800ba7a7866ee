# Headless, so that the name resolves to every ready replica. A cluster IP would balance
# connections, and a gRPC client sends all its calls over one.
apiVersion: v1
kind: Service
metadata:
  name: mutuals
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: mutuals}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: metrics, port: 9464}
