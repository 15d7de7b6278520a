#pragma once

#include <cstdint>

#include "src/reports/run-record.h"

namespace senone {

/// Measures the model on held-out speech, in batches of about `rows` of the network's input.
class Validator {
 public:
  virtual ~Validator() = default;

  /// The device's memory that Measure takes, and keeps.
  virtual int64_t BytesFor(int64_t rows) const = 0;
  /// Throws Diverged if the network's output is not finite.
  virtual Validation Measure(int64_t rows) = 0;
};

}  // namespace senone
