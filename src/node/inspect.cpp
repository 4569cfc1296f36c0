#include "node/inspect.h"

#include "gpu/labels.h"
#include "node/status.h"
#include "node/verdicts.h"
#include "runtime/transaction.h"

namespace greenlight::node {
namespace {

Result<> AskDriver(const host::Host& host, const api::GpuNodeSpec& spec, bool validate, Facts& facts) {
  if (!facts.install) return {};
  const std::string program = TRY(gpu::FindSiblingProgram("greenlight-gpu"));
  const gpu::Helper helper = TRY(gpu::Helper::Create(program, driver::ViewOf(host, *facts.install)));
  facts.inventory = helper.ReadInventory();
  if (!validate || !JudgeDriver(facts, spec).ready) return {};
  Strings uuids;
  for (const gpu::Device& device : WholeGpus(facts)) uuids.push_back(device.uuid);
  facts.cuda = CheckGpus(host, spec, helper, uuids);
  return {};
}

// Unlike the agent's conditions, these do not wait for the runtime: a machine may have GPUs and no cluster.
Findings Diagnose(const Facts& facts, const api::GpuNodeSpec& spec, bool validate) {
  Findings findings;
  for (const Verdict& verdict :
       {JudgeHardware(facts), JudgeDriver(facts, spec), JudgeFabric(facts), JudgeMig(facts), JudgeCuda(facts)}) {
    findings.insert(verdict.ready ? findings.end() : findings.begin(), verdict.findings.begin(),
                    verdict.findings.end());
    if (!verdict.ready) break;
  }
  if (!JudgeHardware(facts).ready) {
    // Having no GPU to serve is a fault only for one who asked to test a GPU.
    Finding& first = findings.front();
    if (first.reason != reason::kGpuFallenOffBus) first.severity = validate ? Severity::kError : Severity::kInfo;
  } else if (!facts.runtime.name.empty()) {
    findings.insert(findings.end(), facts.plan.findings.begin(), facts.plan.findings.end());
  }
  for (Finding& finding : findings) finding.node = facts.identity.name;
  return findings;
}

}  // namespace

Result<Inspection> Inspect(const host::Host& host, bool validate) {
  if (const Result<Strings> top = host.List("/"); !top) return Fail(top.error().While(Format("under {}", host.root())));
  const api::GpuNodeSpec spec;
  Facts facts = ObserveHost(host, spec);
  if (!facts.pci) return Fail(facts.pci.error());
  TRY(AskDriver(host, spec, validate, facts));
  facts.runtime = runtime::Observe(host, spec.runtime);
  if (FailedWith(facts.runtime.files, ErrorKind::kDenied)) return Fail(facts.runtime.files.error());
  facts.plan = runtime::PlanRuntime(facts.runtime, spec.runtime, runtime::ReadHistory(host));

  Inspection inspection{.status = Describe(facts, spec, WallClock::to_time_t(WallClock::now()))};
  inspection.status.labels.merge(gpu::DiscoveryLabels(facts.Functions(), facts.identity));
  inspection.status.findings = Diagnose(facts, spec, validate);
  if (!facts.cuda.empty()) inspection.cuda = JudgeCuda(facts).message;
  if (facts.plan.change && facts.plan.change->edit.content != facts.plan.change->edit.before.content) {
    inspection.edits[facts.plan.change->edit.before.path] = facts.plan.change->edit.content;
  }
  return inspection;
}

}  // namespace greenlight::node
