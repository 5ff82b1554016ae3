# Gateways keep no state, and any of them serves any call.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gateway
    spec:
      containers:
        - name: weft
          args:
            - serve
            - gateway
            - --bind=0.0.0.0
            - --service-token-file=/run/weft/service-token
            - --token-file=/run/weft/admin-token
            - --read-token-file=/run/weft/read-token
            - --fabric=fabric-service:8471
            - --cm=cm-service:8471
          resources:
            requests: {cpu: 250m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          lifecycle:
            # It serves on until the nodes have dropped it from the Service.
            preStop:
              sleep: {seconds: 5}
      volumes:
        - name: secrets
          secret:
            secretName: weft
            defaultMode: 0440
            items:
              - {key: service-token, path: service-token}
              - {key: admin-token, path: admin-token}
              - {key: read-token, path: read-token}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector:
    app.kubernetes.io/name: gateway
  ports:
    - {name: http, port: 8470, targetPort: http}
    - {name: grpc, port: 8471, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway
