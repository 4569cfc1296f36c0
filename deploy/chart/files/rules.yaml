groups:
  - name: greenlight
    rules:
      - alert: GreenlightNodeNotReady
        expr: min by (node) (greenlight_node_condition{condition="Ready"}) == 0
        for: 20m # A driver takes up to ten to build.
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot run GPU pods. `greenlight status` names the cause and the fix."
      - alert: GreenlightAgentMissing
        expr: sum by (reason) (greenlight_nodes{reason=~"Agent.*|ImagePullFailed|ComponentOutOfMemory|TaintNotTolerated|Pod.*"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} GPU nodes have no agent: {{ $labels.reason }}."
      - alert: GreenlightGpuFailed
        expr: min by (node, address, reason) (greenlight_gpu_healthy{reason!="GpuOutOfService"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The GPU {{ $labels.address }} of {{ $labels.node }} is withdrawn: {{ $labels.reason }}."
      - alert: GreenlightConfigurationRejected
        expr: sum by (reason) (greenlight_node_findings{reason=~"MigConfigInvalid|MigChangeFailed|SharingConfigInvalid|SettingInvalid"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A file or label is not in force on {{ $value }} nodes: {{ $labels.reason }}."
      - alert: GreenlightPolicyInvalid
        expr: min(gpu_operator_reconciliation_status) < 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The ClusterPolicy is missing or cannot be acted on. Its condition Error says why.
      - alert: GreenlightDriverUpgradeFailed
        expr: max(gpu_operator_nodes_upgrades_failed) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A new driver has failed on {{ $value }} nodes, and its rollout has stopped."
      - alert: GreenlightGpuHot
        expr: max by (Hostname, gpu) (DCGM_FI_DEV_GPU_TEMP) > 87
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.Hostname }} is at {{ $value }} degrees Celsius."
