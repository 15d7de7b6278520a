#include "cudamatrix/cpu/cpu-identity.h"

#include <fmt/core.h>

#include <array>
#include <fstream>

#include "cudamatrix/cpu/parallel.h"

namespace senone {

DeviceIdentity CpuIdentity(int threads) {
  constexpr std::array kInstructionSets{"baseline", "avx2", "avx512"};
  std::string vendor = "unknown";
  std::string model = "unknown";
  std::ifstream info("/proc/cpuinfo");
  // A blank line ends the first processor's.
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (line.starts_with("vendor_id")) vendor = line.substr(line.find(": ") + 2);
    if (line.starts_with("model name")) model = line.substr(line.find(": ") + 2);
  }
  return {vendor, kInstructionSets[static_cast<int>(CpuInstructionSet())],
          fmt::format("{}, {} threads", model, threads)};
}

}  // namespace senone
