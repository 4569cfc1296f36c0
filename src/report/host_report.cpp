#include "report/host_report.h"

namespace greenlight::report {
namespace {

std::string RenderGpus(const api::GpuNodeStatus& status) {
  if (status.gpus.empty()) return "";
  std::vector<Strings> rows = {{"PCI ADDRESS", "NAME", "MEMORY", "UUID"}};
  for (const api::Gpu& gpu : status.gpus) {
    rows.push_back({gpu.pci_address, gpu.name.value_or(""), gpu.memory_mib ? Format("{} MiB", *gpu.memory_mib) : "",
                    gpu.uuid.value_or("")});
  }
  return Table(rows) + "\n";
}

std::string RenderSummary(const node::Inspection& inspection) {
  const api::GpuNodeStatus& status = inspection.status;
  const auto with = [](const std::string& what, std::string_view joint, const std::string& detail) {
    return what.empty() || detail.empty() ? what : Format("{}{}{}", what, joint, detail);
  };
  Strings resources;
  for (const auto& [name, count] : status.resources) resources.push_back(Format("{}: {}", name, count));
  Strings edited;
  for (const auto& [path, content] : inspection.edits) edited.push_back(path);
  return Table({
      {"Driver:", with(status.driver.version, ", files under ", status.driver.root)},
      {"Runtime:",
       with(with(status.runtime.name, " ", status.runtime.version), ", reads ", status.runtime.config_path)},
      {"Distribution:", status.runtime.name.empty() ? "" : status.runtime.distribution},
      {"Would edit:", with(Join(edited, ", "), " ", "(-o json has the new content)")},
      {"Would restart by:", inspection.restart},
      {"Would offer:", Join(resources, ", ")},
      {"CUDA check:", inspection.cuda.empty() ? "not run" : inspection.cuda},
  });
}

}  // namespace

Json AsJson(const node::Inspection& inspection) {
  const Json status = api::WriteStatus(inspection.status);
  Json out;
  for (const char* key : {"findings", "gpus", "driver", "labels", "resources"}) Make(out, key) = At(status, key);
  for (const char* key : {"name", "version", "distribution", "configPath", "socket", "kubeletRootDir", "installDir"}) {
    Make(out, "runtime", key) = At(status, "runtime", key);
  }
  Make(out, "runtime", "restart") = inspection.restart.empty() ? "none" : inspection.restart;
  Make(out, "runtime", "edits") = JsonArray();
  for (const auto& [path, content] : inspection.edits) {
    Append(Make(out, "runtime", "edits"), JsonObject{{"path", path}, {"content", content}});
  }
  if (!inspection.cuda.empty()) Make(out, "cudaCheck") = inspection.cuda;
  return out;
}

std::string Render(const node::Inspection& inspection, Style style) {
  std::string text = RenderGpus(inspection.status) + RenderSummary(inspection);
  if (!inspection.status.labels.empty()) text += "\nLabels:\n";
  for (const auto& [key, value] : inspection.status.labels) text += Format("  {}={}\n", key, Printable(value));
  return text + Explain(inspection.status.findings, style);
}

}  // namespace greenlight::report
