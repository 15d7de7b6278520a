#include "src/bench/tuning-file.h"

#include <fmt/core.h>

#include <ostream>

#include "cudamatrix/error.h"
#include "src/io/atomic-file.h"

namespace senone {

void AddToTuningFile(const TuningDatabase& results, const std::filesystem::path& path) {
  TuningDatabase all = results;
  try {
    if (is_regular_file(path)) all.Merge(TuningDatabase::Read(path));
  } catch (const Error& error) {
    throw Error(fmt::format("{} is not a tuning file that can be added to: {}", path.string(), error.what()));
  }
  WriteFileAtomically(path, [&](std::ostream& file) { file << all.Json(); });
}

}  // namespace senone
