apiVersion: v1
kind: Pod
metadata:
  name: vector-add
spec:
  restartPolicy: Never
  containers:
    - name: cuda
      image: localhost/cuda:lab
      command: [sh, -c, nvidia-smi -L && greenlight-gpu vector-add]
      resources:
        limits:
          nvidia.com/gpu: 1
