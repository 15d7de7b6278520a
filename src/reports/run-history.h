#pragma once

#include <string>

#include "src/reports/run-record.h"

namespace senone {

/// The curves and the latest utterances, as JSON for a checkpoint.
std::string RunHistory(const RunRecord& run);
/// Throws if it is damaged.
void RestoreHistory(const std::string& history, RunRecord& run);

}  // namespace senone
