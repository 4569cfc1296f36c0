# The resource of NVIDIA's GPU Operator, open to the fields of all its releases. The operator checks the values.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nvidiadrivers.nvidia.com
  labels: {greenlight.gpu/crd: "true"}
spec:
  group: nvidia.com
  scope: Cluster
  names:
    kind: NVIDIADriver
    listKind: NVIDIADriverList
    plural: nvidiadrivers
    singular: nvidiadriver
    shortNames: [nvd, nvdriver, nvdrivers]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.state}
        - {name: Default, type: boolean, jsonPath: .spec.default}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The driver of a pool of nodes. It counts while the ClusterPolicy has driver.useNvidiaDriverCRD.
          type: object
          properties:
            spec:
              description: Greenlight's docs/drivers.md lists the settings that act.
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              description: As a ClusterPolicy's, for the pool's drivers. The state may also be `disabled`.
              type: object
              x-kubernetes-preserve-unknown-fields: true
