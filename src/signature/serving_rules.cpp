#include "signature/rule.h"

namespace greenlight::signature {
namespace {

// The plugin may start a moment before the daemon.
bool DaemonNeverCame(const Case& found, Finding& /*finding*/) {
  const Sightings* healthy = found.Find("mps_healthy");
  return healthy == nullptr || healthy->last < found.primary.last;
}

constexpr Sign kServingSigns[] = {
    {"mig_uneven",
     "more than one mig device type present on node|must be configured with the same mig enabled value|"
     "mig strategy single ~ (not all|must all be|all devices on the node must)|gpu product [a-z0-9]{4,40}? mig "
     "invalid"},
    {"mig_profile", "unsupported mig device specified", R"(specified (\S+), expected (\S+) instead)"},
    {"mig_undefined", "selected mig config not present|unable to validate the selected mig configuration",
     R"(not present: ([\w.+-]+))"},
    {"mig_no_fit",
     "all orderings failed|error creating gpu instance for ~ insufficient (resources|size)|invalid mig "
     "(config|profile)"},
    {"mig_in_use",
     "in use by another client|error resetting all gpus|(mig mode|gpu instance|compute instance) ~ error in use|"
     "gpu reset is not supported|the following gpus could not be reset",
     nullptr, "mig|reset|instance"},
    {"mig_pending",
     "mig mode current disabled pending enabled|mig mode current enabled pending disabled|mig mode is in pending "
     "(enable|disable) state"},
    {"mig", "mig (parted|manager|config|mode|devices?|strategy)|nvidia smi ~ mig"},
    {"few_replicas", "number of replicas must be 2"},
    {"plugin_config", "unable to parse config file|error parsing config file",
     R"re(decoding JSON: ([^"]{5,120})|(yaml: line \d+[^"]{0,80}))re", "plugin|sharing|unable to finalize config"},
    {"no_such_config", "specified config [a-z0-9]{1,63}? does not exist", R"(specified config (\S+) does not)"},
    {"several_replicas", "maximum request size for shared resources is 1"},
    {"no_mps",
     "error waiting for mps daemon|failed to send command to mps daemon|error checking mps daemon health|"
     "mps client failed to connect to the mps control daemon"},
    {"mps_healthy", "mps daemon is healthy"},
    {"dcgm_not_root", "host engine is running as non root|error watching fields ~ non root"},
    {"dcgm_fields", "error watching fields|failed to watch metrics", nullptr, nullptr,
     "Not collecting|level=(info|warn)"},
    {"dcgm_unreachable",
     "error connecting to nv hostengine|unable to establish a connection to the specified host|host engine connection "
     "invalid"},
};

constexpr Rule kServingRules[] = {
    {reason::kMigStrategyMismatch, "mig_uneven"},
    {reason::kMigGpuBusy, "mig_in_use mig", nullptr,
     "on {node|the node}, find the holder with 'fuser -v /dev/nvidia*' and stop it, or unload nvidia_drm; reboot if "
     "the mode stays pending"},
    {reason::kMigGpuBusy, "mig_pending", "the GPU's MIG mode has changed only on paper, since it could not be reset",
     "stop all that uses the GPU and run 'nvidia-smi -r', or reboot {node|the node}"},
    {reason::kMigConfigInvalid, "mig_profile",
     "the MIG layout names the profile {0}, and this GPU has {1} in its place",
     "use {1}: for all GPUs, label {node|the node} nvidia.com/mig.config=all-{1}. 'nvidia-smi mig -lgip' lists its "
     "profiles"},
    {reason::kMigConfigInvalid, "mig_undefined", "the MIG layout {0} is not in the MIG manager's ConfigMap",
     "set the label nvidia.com/mig.config to a name under mig-configs, or add the layout to the ConfigMap that "
     "migManager.config.name names"},
    {reason::kMigConfigInvalid, "mig_no_fit mig !mig_in_use"},
    {reason::kSharingConfigInvalid, "few_replicas", "the sharing configuration asks for fewer than 2 replicas",
     "set replicas to 2 or more, or take that resource out of the sharing section"},
    {reason::kSharingConfigInvalid, "no_such_config", "the device plugin's ConfigMap has no key {0}",
     "make the label nvidia.com/device-plugin.config, or devicePlugin.config.default, name one of its keys"},
    {reason::kSharingConfigInvalid, "several_replicas",
     "a pod asks for more than one replica of a shared GPU, which the configuration forbids",
     "ask for 1, or set failRequestsGreaterThanOne: false; more replicas give no more of the GPU"},
    {reason::kSharingConfigInvalid, "plugin_config", "the device plugin's configuration does not parse: {0}"},
    {reason::kMpsDaemonNotRunning, "no_mps", nullptr, nullptr, "", DaemonNeverCame},
    {reason::kDcgmUnavailable, "dcgm_not_root", "DCGM's profiling fields need more rights than its container has",
     "add the capability SYS_ADMIN to the exporter, or take the DCGM_FI_PROF_* lines out of the counters file"},
    {reason::kDcgmUnavailable, "dcgm_fields"},
    {reason::kDcgmUnavailable, "dcgm_unreachable", "the exporter cannot reach DCGM's host engine",
     "see that nv-hostengine runs and that its port, 5555, is open; or set dcgm.enabled=false, so that the exporter "
     "runs its own",
     kNoDriver},
};

}  // namespace

Chapter ServingChapter() { return {kServingSigns, kServingRules}; }

}  // namespace greenlight::signature
