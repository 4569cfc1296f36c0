# What an OpenShift cluster behind a proxy has, in the middle of an upgrade.
{apiVersion: v1, kind: Namespace, metadata: {name: openshift}}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
status:
  history: [{state: Partial, version: 4.19.1}, {state: Completed, version: 4.18.3}]
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata: {name: cluster}
spec: {httpsProxy: "http://proxy.invalid:3128", trustedCA: {name: user-ca-bundle}}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: driver-toolkit, namespace: openshift}
spec:
  tags:
    - {name: latest, from: {name: "localhost/toolkit:2"}}
    - {name: 418.94.202501221327-0, from: {name: "localhost/toolkit:1"}}
