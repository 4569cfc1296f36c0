#pragma once

#include "api/settings.h"
#include "fleet/openshift.h"
#include "fleet/user_files.h"

namespace greenlight::fleet {

// The policy in force, and what else of the cluster shapes our objects.
struct Intent {
  kube::Reference policy;
  std::string name_space;
  api::Settings settings;
  std::vector<api::DriverPool> pools;
  OpenShift openshift;
  UserFiles files;
};

}  // namespace greenlight::fleet
