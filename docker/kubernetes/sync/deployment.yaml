apiVersion: apps/v1
kind: Deployment
metadata:
  name: mutuals-sync
spec:
  # One follows the database, and the other stands by.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: mutuals-sync}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mutuals-sync}
    spec:
      automountServiceAccountToken: false
      # They would add MUTUALS_* variables, which is where sync reads its flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sync
          image: mutuals
          args: [sync, /etc/mutuals/sync.toml]
          env:
            - {name: MUTUALS_SERVER, value: "dns:///mutuals:50051"}
            - {name: MUTUALS_TOKEN_FILE, value: /etc/mutuals/token}
            # As for the server, encryption is left to the pod network.
            - {name: MUTUALS_ALLOW_PLAINTEXT, value: "true"}
            - {name: MUTUALS_LOG_FORMAT, value: json}
            - {name: MUTUALS_JSON, value: "true"}
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/mutuals, readOnly: true}
            # Where a reconcile compares.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, secret: {secretName: mutuals-sync}}
        - {name: tmp, emptyDir: {}}
