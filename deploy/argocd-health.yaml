# A patch for Argo CD's ConfigMap: kubectl -n argocd patch configmap argocd-cm --patch-file argocd-health.yaml
data:
  resource.customizations.health.nvidia.com_ClusterPolicy: &check |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local problem = conditions.Error or {}
    local upgrade = conditions.DriverUpgrade or {}
    if upgrade.reason == "DriverUpgradeFailed" then
      return {status = "Degraded", message = upgrade.message}
    elseif status.state == "ignored" or status.state == "disabled" then
      return {status = "Suspended", message = problem.message}
    elseif problem.reason == "ReconcileFailed" or problem.reason == "ConflictingNodeSelector" then
      return {status = "Degraded", message = problem.message}
    elseif status.state ~= "ready" then
      return {status = "Progressing", message = problem.message or "The operator has not looked at it yet"}
    elseif upgrade.status == "True" then
      return {status = "Progressing", message = upgrade.message}
    end
    return {status = "Healthy", message = (conditions.Ready or {}).message}
  resource.customizations.health.nvidia.com_NVIDIADriver: *check
