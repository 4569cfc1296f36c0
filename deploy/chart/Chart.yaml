apiVersion: v2
name: greenlight
description: Takes Kubernetes nodes with NVIDIA GPUs to running CUDA pods, or names the cause and the fix.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.24.0-0"
