#pragma once

#include "installer/job.h"

// What each container of the driver pod does. Each returns at SIGTERM, or fails to be started afresh.
namespace greenlight::installer {

Result<> InstallDriver(Job& job);
// Of the pod that tries a new driver on a node while the old one serves. It ends by itself.
Result<> CheckDriver(Job& job);
// Keeps nvidia-peermem loaded.
Result<> KeepPeermem(Job& job);
// GPUDirect Storage, GDRCopy, and OpenShift's Driver Toolkit.
Result<> BuildInSidecar(Job& job);

}  // namespace greenlight::installer
