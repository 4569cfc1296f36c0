# What NVIDIA's operator would make of the same settings, in a namespace of another name.
{apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}}
---
{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy}, spec: {}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: nvidia-driver-daemonset, namespace: elsewhere}
spec:
  selector: {matchLabels: {app: nvidia-driver-daemonset}}
  template:
    metadata: {labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver}}
    spec:
      nodeSelector: {nvidia.com/gpu.deploy.driver: "true"}
      hostPID: true
      containers:
        - name: nvidia-driver-ctr
          image: nvcr.io/nvidia/driver:535.129.03-ubuntu22.04
          securityContext: {privileged: true}
          startupProbe: {exec: {command: [nvidia-smi]}, initialDelaySeconds: 60}
          volumeMounts: [{name: run, mountPath: /run/nvidia}, {name: log, mountPath: /var/log}]
      volumes: [{name: run, hostPath: {path: /run/nvidia, type: DirectoryOrCreate}}, {name: log, hostPath: {path: /var/log}}]
