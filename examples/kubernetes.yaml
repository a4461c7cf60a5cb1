# Three replicas of an agent, each with the proxy as a sidecar, and one Redis for their links.
# It needs Kubernetes 1.29 or later. Change the two images, the public URL and every CHANGE-ME.
apiVersion: v1
kind: Secret
metadata:
  name: debiasproxy
stringData:
  proxy-key: CHANGE-ME-a-long-random-string
  provider-keys: tavily=CHANGE-ME-your-tavily-key
  # With the secret here, a URL has the same link on every replica even if Redis loses its data.
  link-secret: CHANGE-ME-another-long-random-string
  # Letters, digits and hyphens only, as it becomes part of a URL.
  redis-password: CHANGE-ME-a-third-long-random-string
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  replicas: 3
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      terminationGracePeriodSeconds: 60
      # As a restarting init container, the proxy starts before the agent and stops after it.
      initContainers:
        - name: debiasproxy
          image: registry.example.com/debiasproxy:0.2.0
          restartPolicy: Always
          args: [serve, --host, 127.0.0.1, --port, "8787", --links-port, "8788"]
          env:
            - {name: DEBIASPROXY_LINKS_HOST, value: 0.0.0.0}
            - {name: DEBIASPROXY_PUBLIC_URL, value: "https://links.example.com"}
            - name: DEBIASPROXY_KEY
              valueFrom: {secretKeyRef: {name: debiasproxy, key: proxy-key}}
            - name: DEBIASPROXY_PROVIDER_KEYS
              valueFrom: {secretKeyRef: {name: debiasproxy, key: provider-keys}}
            - name: DEBIASPROXY_SECRET
              valueFrom: {secretKeyRef: {name: debiasproxy, key: link-secret}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: debiasproxy, key: redis-password}}
            - {name: DEBIASPROXY_STORE, value: "redis://:$(REDIS_PASSWORD)@debiasproxy-redis:6379/0"}
          ports:
            - {name: links, containerPort: 8788}
          # An httpGet probe comes from outside the pod and cannot reach loopback, so these run inside.
          # Neither touches Redis, and there is no readiness probe: a sidecar's readiness is the whole
          # pod's, so a check of Redis there would take all three agents out of service at once.
          startupProbe:
            exec: {command: [python, -m, debiasproxy.probe, "8787"]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: {command: [python, -m, debiasproxy.probe, "8787"]}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      containers:
        - name: agent
          image: registry.example.com/your-agent:latest
          env:
            # Your agent passes these to its search client. It never holds the real Tavily key.
            - {name: SEARCH_BASE_URL, value: "http://127.0.0.1:8787"}
            - name: TAVILY_API_KEY
              valueFrom: {secretKeyRef: {name: debiasproxy, key: proxy-key}}
---
# Serves /r alone, from any replica. Point the Ingress for the public URL here.
apiVersion: v1
kind: Service
metadata:
  name: debiasproxy
spec:
  selector: {app: agent}
  ports:
    - {name: links, port: 80, targetPort: 8788}
---
apiVersion: v1
kind: Service
metadata:
  name: debiasproxy-redis
spec:
  clusterIP: None
  selector: {app: debiasproxy-redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: debiasproxy-redis
spec:
  serviceName: debiasproxy-redis
  replicas: 1
  selector:
    matchLabels: {app: debiasproxy-redis}
  template:
    metadata:
      labels: {app: debiasproxy-redis}
    spec:
      containers:
        - name: redis
          image: redis:7
          # Redis is the links' only home: it must write them down, and never evict one.
          args: [--appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "$(REDIS_PASSWORD)"]
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: debiasproxy, key: redis-password}}
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
