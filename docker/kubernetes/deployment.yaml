apiVersion: apps/v1
kind: Deployment
metadata:
  name: mutuals
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # As long as the startup probe allows.
  progressDeadlineSeconds: 1800
  selector:
    matchLabels: {app.kubernetes.io/name: mutuals}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mutuals}
    spec:
      automountServiceAccountToken: false
      # They would add MUTUALS_* variables, which is where the server reads its flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: mutuals}
      containers:
        - name: mutuals
          image: mutuals
          env:
            - name: MUTUALS_POSTGRES
              valueFrom:
                secretKeyRef: {name: mutuals, key: postgres-url}
            - name: MUTUALS_READ_TOKENS
              valueFrom:
                secretKeyRef: {name: mutuals, key: read-tokens}
            - name: MUTUALS_WRITE_TOKENS
              valueFrom:
                secretKeyRef: {name: mutuals, key: write-tokens}
            # The kubelet's gRPC probes cannot speak TLS, so encryption is left to the pod network.
            - {name: MUTUALS_ALLOW_PLAINTEXT, value: "true"}
            - {name: MUTUALS_LOG_FORMAT, value: json}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # The server sizes its threads and its memory limit from these.
          resources:
            limits: {cpu: "2", memory: 4Gi}
          # Half an hour for a large graph to load.
          startupProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 5
            timeoutSeconds: 3
          # Not the health service: a replica that has lost PostgreSQL recovers by itself, and a
          # restart would only throw its graph away.
          livenessProbe:
            tcpSocket: {port: grpc}
          lifecycle:
            # Lets the pod's address leave DNS before its clients have to look for another.
            preStop:
              exec: {command: [sleep, "10"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # Where `mutuals import` checks a file before sending it.
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
