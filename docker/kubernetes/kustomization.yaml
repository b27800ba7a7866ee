# Replicas on a PostgreSQL that you run. docs/deploying.md gives the secret that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, disruption-budget.yaml, service.yaml]
images:
  # Set newName and newTag to where you pushed the image.
  - {name: mutuals, newName: mutuals, newTag: 0.1.0}
