#include "src/model/presets.h"

#include <fmt/core.h>

#include <filesystem>

#include "cudamatrix/error.h"
#include "src/io/read-bytes.h"

namespace senone {

std::string PresetNames() {
  std::string names;
  for (const NetworkFile& preset : Presets()) names += (names.empty() ? "" : ", ") + preset.name;
  return names;
}

NetworkFile FindNetworkFile(const std::string& name) {
  for (const NetworkFile& preset : Presets()) {
    if (preset.name == name) return preset;
  }
  if (!std::filesystem::exists(name))
    throw Error(fmt::format("'{}' is neither a file nor a preset ({})", name, PresetNames()));
  return {name, ReadFile(name)};
}

}  // namespace senone
