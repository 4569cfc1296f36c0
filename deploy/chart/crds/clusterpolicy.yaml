# The resource of NVIDIA's GPU Operator, open to the fields of all its releases. The operator checks the values, and
# names in the status each setting that it does not act on.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterpolicies.nvidia.com
  labels: {greenlight.gpu/crd: "true"}
spec:
  group: nvidia.com
  scope: Cluster
  names: {kind: ClusterPolicy, listKind: ClusterPolicyList, plural: clusterpolicies, singular: clusterpolicy}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.state}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: How the cluster's GPU nodes are set up. Only the oldest ClusterPolicy counts.
          type: object
          properties:
            spec:
              description: The settings of NVIDIA's GPU Operator. Greenlight's docs/configuration.md lists those that act.
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              required: [state]
              properties:
                state:
                  type: string
                  enum: [ignored, ready, notReady]
                namespace:
                  description: The operator's.
                  type: string
                conditions:
                  description: Ready; Error, which names the nodes and causes; DriverUpgrade; and SettingsIgnored.
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
