#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/bench/op-cases.h"

namespace senone {

struct OpTime {
  const char* name;
  ElementType type;
  BenchShape shape;
  double microseconds;
  /// Which of the device's two ceilings sets its least time, and that time as a share of the measured one.
  bool memory_bound;
  double share;
};

struct OpsBenchOptions {
  std::optional<std::string> only_op;
  std::optional<std::string> only_shape;
  /// For each figure.
  double seconds;
};

/// Times each operation in float and double, as its caller sees it. Throws if the options leave none.
void TimeOps(Device& device, const OpsBenchOptions& options, const std::function<void(const OpTime&)>& report);

}  // namespace senone
