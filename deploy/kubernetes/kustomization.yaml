# Make the Secret first: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: weft

resources:
  - namespace.yaml
  - postgres.yaml
  - fabric-service.yaml
  - device-service.yaml
  - cm-service.yaml
  - gateway.yaml
  - network-policies.yaml

labels:
  - pairs:
      app.kubernetes.io/part-of: weft
    includeTemplates: true

patches:
  - path: weft-pod.yaml
    target:
      kind: Deployment|StatefulSet
      name: .*-service|gateway

# Set newName to where you pushed the image.
images:
  - name: weft
    newName: weft
    newTag: local
