#pragma once

#include <map>
#include <string>

#include "cudamatrix/ops/copy.h"

namespace senone {

/// Views of all that one step leaves to the next, by name. Whoever restores their contents goes on with the same bits.
/// The names and shapes do not depend on the device, the precision or the layout in memory.
struct TrainingState {
  /// Memory of any type, which need not be finite.
  template <class T>
  void AddBytes(const std::string& name, const MatrixView<T>& view) {
    bytes[name] = detail::AsBytes(view);
  }
  template <class T>
  void AddHostValue(const std::string& name, T& value) {
    AddBytes(name, MatrixView(Device::Cpu(), &value, 1, 1));
  }
  /// The numbers too.
  std::map<std::string, MatrixView<char>> AsBytes() const {
    std::map<std::string, MatrixView<char>> all = bytes;
    for (const auto& [name, view] : numbers) all[name] = detail::AsBytes(view);
    return all;
  }

  std::map<std::string, MatrixView<float>> numbers;
  std::map<std::string, MatrixView<char>> bytes;
};

}  // namespace senone
