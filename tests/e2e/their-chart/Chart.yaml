# A stand-in for a release of NVIDIA's chart, with its objects' names and labels. Nothing in it does any work.
apiVersion: v2
name: gpu-operator
version: 23.9.1
