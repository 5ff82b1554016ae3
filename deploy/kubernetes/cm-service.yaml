# One instance is active, and the other stands by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cm-service
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: cm-service
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cm-service
    spec:
      containers:
        - name: weft
          args:
            - serve
            - cm
            - --bind=0.0.0.0
            - --service-token-file=/run/weft/service-token
            - --database=postgresql://weft@postgres/weft
            - --database-password-file=/run/weft/database-password
            - --fabric=fabric-service:8471
          resources:
            requests: {cpu: 250m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
      volumes:
        - name: secrets
          secret:
            secretName: weft
            defaultMode: 0440
            items:
              - {key: service-token, path: service-token}
              - {key: database-password, path: database-password}
---
# The name has every instance's address, and callers find the active one.
apiVersion: v1
kind: Service
metadata:
  name: cm-service
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: cm-service
  ports:
    - {name: grpc, port: 8471, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cm-service
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: cm-service
