#pragma once

#include <filesystem>

#include "cudamatrix/tuning/tuning-database.h"

namespace senone {

/// Adds `results` to the tuning file at `path`, or makes one. Throws, and leaves it alone, if another kind of file is
/// there or one for another version of cuBLAS.
void AddToTuningFile(const TuningDatabase& results, const std::filesystem::path& path);

}  // namespace senone
