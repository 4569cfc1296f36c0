#pragma once

#include "transaction/daemon.h"
#include "transaction/journal.h"

namespace greenlight::transaction {

// Takes an open entry to its end, from whatever step an earlier process reached: check, write, restart and confirm.
// If the runtime does not come back as wanted, the old bytes are put back, it is restarted again, and the entry
// records the failure. An error means that the journal could not be kept.
Result<> Execute(const host::Host& host, Entry entry, Daemon& daemon);

}  // namespace greenlight::transaction
