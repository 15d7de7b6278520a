#pragma once

#include <cstdint>
#include <string>

#include "nnet/network.h"

namespace senone {

/// A network described in TOML (docs/networks.md).
struct NetworkFile {
  /// For messages.
  std::string name;
  std::string text;

  /// A layer of weights that gives no `dim` is `output_dim` wide, or an error if that is 0. Errors name the file and
  /// line.
  Network Build(int64_t input_dim, int64_t output_dim = 0) const;
};

}  // namespace senone
