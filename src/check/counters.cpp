#include "check/document.h"
#include "signature/place.h"

namespace greenlight::check {
namespace {

// DCGM has hundreds. These are the ones in NVIDIA's default files, which people start from.
constexpr char kUsualFields[] =
    "DEV_SM_CLOCK DEV_MEM_CLOCK DEV_MEMORY_TEMP DEV_GPU_TEMP DEV_POWER_USAGE DEV_TOTAL_ENERGY_CONSUMPTION "
    "DEV_PCIE_REPLAY_COUNTER DEV_GPU_UTIL DEV_MEM_COPY_UTIL DEV_ENC_UTIL DEV_DEC_UTIL DEV_XID_ERRORS DEV_XID_ERROR "
    "DEV_FB_FREE "
    "DEV_FB_USED DEV_FB_RESERVED DEV_FB_TOTAL DEV_UNCORRECTABLE_REMAPPED_ROWS DEV_CORRECTABLE_REMAPPED_ROWS "
    "DEV_ROW_REMAP_FAILURE DEV_NVLINK_BANDWIDTH_TOTAL DEV_VGPU_LICENSE_STATUS DRIVER_VERSION PROF_GR_ENGINE_ACTIVE "
    "PROF_PIPE_TENSOR_ACTIVE PROF_DRAM_ACTIVE PROF_PCIE_TX_BYTES PROF_PCIE_RX_BYTES PROF_SM_ACTIVE PROF_SM_OCCUPANCY";

Strings Columns(std::string_view row) {
  Strings columns(1);
  bool quoted = false;
  for (const char letter : row) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == ',' && !quoted) {
      columns.emplace_back();
    } else {
      columns.back() += letter;
    }
  }
  for (std::string& column : columns) column = Trim(column);
  return columns;
}

std::optional<Finding> JudgeRow(const Strings& columns, const Strings& earlier) {
  const auto invalid = [](std::string cause, std::string fix, Severity severity = Severity::kError) {
    return Finding{
        .reason = reason::kSettingInvalid, .severity = severity, .cause = std::move(cause), .fix = std::move(fix)};
  };
  if (columns.size() != 3) {
    return invalid(Format("the row has {}, and needs 3: field, type and help", Count(columns.size(), "column")),
                   columns.size() > 3 ? "put the help into double quotes, or take its commas out"
                                      : "separate them with commas; a comment begins with # in the first column");
  }
  const std::string& field = columns[0];
  if (!signature::Matches(field, R"(^(?-i:DCGM_(FI|EXP)_[A-Z0-9_]+|dcgm_[a-z0-9_]+)$)")) {
    return invalid(Format("'{}' is no DCGM field", field), "a field begins with DCGM_FI_, and the file has no heading");
  }
  const Strings types = {"gauge", "counter", "histogram", "summary", "label"};
  if (!Contains(types, columns[1])) {
    const std::string meant = Nearest(columns[1], types);
    return invalid(Format("'{}' is not one of {}", columns[1], Join(types, ", ")),
                   meant.empty() ? "correct the line" : Format("did you mean {}?", meant));
  }
  if (Contains(earlier, field)) return invalid(Format("{} is there twice", field), "keep one", Severity::kWarning);
  const std::string stem = field.starts_with("DCGM_FI_") ? field.substr(8) : "";
  const std::string meant = Nearest(stem, Split(kUsualFields, " "));
  if (meant.empty() || meant == stem || stem.contains("CPU") || stem.contains("VGPU")) return std::nullopt;
  Finding slip = invalid(Format("{} looks like a slip, and DCGM stops at a field that it does not know", field),
                         Format("did you mean DCGM_FI_{}?", meant), Severity::kWarning);
  slip.reason = reason::kSettingUnknown;
  return slip;
}

}  // namespace

void CheckCounters(const Passage& passage) {
  const Strings rows = SplitLines(passage.text);
  Strings fields;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (Trim(rows[i]).empty() || rows[i].starts_with('#')) continue;
    const Strings columns = Columns(rows[i]);
    if (std::optional<Finding> finding = JudgeRow(columns, fields))
      passage.file.Remark(passage.InFile(static_cast<int>(i) + 1), *finding);
    fields.push_back(columns[0]);
  }
  if (fields.empty())
    passage.file.Remark(passage.first_line,
                        {.reason = reason::kSettingInvalid, .cause = "the file names no field", .fix = "add a row"});
  passage.file.outcome.ignored.emplace_back("the DCGM counters");
}

}  // namespace greenlight::check
