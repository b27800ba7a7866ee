apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mutuals
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mutuals}
