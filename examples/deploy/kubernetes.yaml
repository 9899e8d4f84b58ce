# Two replicas at http://llm-hygiene:8787. Needs Kubernetes 1.30 or later.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm-hygiene
spec:
  replicas: 2
  selector:
    matchLabels: {app: llm-hygiene}
  template:
    metadata:
      labels: {app: llm-hygiene}
    spec:
      automountServiceAccountToken: false
      # A stop waits this long for replies that are still streaming.
      terminationGracePeriodSeconds: 600
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: llm-hygiene
          # Build it from the Dockerfile, and put its name in your registry here.
          image: llm-hygiene:local
          args: [serve, --listen, ":8787", --max-in-flight, 256MiB]
          ports:
            - {name: http, containerPort: 8787}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # SIGTERM closes the listener, so the Service has to forget the pod first.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 768Mi}
            # See "Memory" in docs/configuration.md before you lower this.
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: llm-hygiene
spec:
  selector: {app: llm-hygiene}
  ports:
    - {name: http, port: 8787, targetPort: http}
---
# serve has no authentication, so only pods of this namespace may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: llm-hygiene
spec:
  podSelector:
    matchLabels: {app: llm-hygiene}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
      ports:
        - {port: http}
