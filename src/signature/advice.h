#pragma once

#include "finding/finding.h"
#include "signature/context.h"

// The findings that both a log and a look at the machine can lead to. The caller adds the evidence.
namespace greenlight::signature {

// `log` may show a known clash, which the recommended version then avoids.
Finding KernelIncompatible(const Context& context, std::string_view log = "");
Finding GpuUnsupported(const Context& context);
Finding NouveauHolds(const Context& context);

}  // namespace greenlight::signature
