# A worker's identity and its regions are on its volume, which outlives the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: device-service
spec:
  replicas: 3
  serviceName: device-service
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: device-service
  template:
    metadata:
      labels:
        app.kubernetes.io/name: device-service
    spec:
      containers:
        - name: weft
          args:
            - serve
            - device
            - --bind=0.0.0.0
            - --service-token-file=/run/weft/service-token
            - --database=postgresql://weft@postgres/weft
            - --database-password-file=/run/weft/database-password
            - --fabric=fabric-service:8471
            - --data=/var/lib/weft
            - --memory-quota=16GB
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - name: data
              mountPath: /var/lib/weft
      volumes:
        - name: secrets
          secret:
            secretName: weft
            defaultMode: 0440
            items:
              - {key: service-token, path: service-token}
              - {key: database-password, path: database-password}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi # The quota, and room for captures.
---
# A StatefulSet needs one. Callers use the pod's address, which a worker gives when it joins.
apiVersion: v1
kind: Service
metadata:
  name: device-service
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: device-service
  ports:
    - {name: grpc, port: 8471, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: device-service
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: device-service
