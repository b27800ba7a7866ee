# `mutuals sync`, for the replicas of the folder above. docs/deploying.md gives its secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml]
images:
  # Set newName and newTag to where you pushed the image.
  - {name: mutuals, newName: mutuals, newTag: 0.1.0}
