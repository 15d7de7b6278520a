#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cudamatrix/profiler.h"

namespace senone {

/// The totals of an outermost scope, and of each scope directly inside it.
struct ScopeProfile {
  FunctionProfile total;
  /// A part with no name holds the operations that were in no inner scope.
  std::vector<FunctionProfile> parts;
};

/// All that a profiler saw between Start and Finish.
struct Profile {
  /// The totals of one function in one scope.
  struct Operation {
    /// Outermost first.
    std::vector<std::string> scope;
    FunctionProfile function;
  };

  /// A stretch of the device's time. Between two spans the device was idle.
  struct Span {
    enum class Kind : uint8_t {
      kOperation,  ///< `number` is an index into `operations`.
      kGraph,      ///< One replay of `number` operations, timed as a whole.
      kUntimed,    ///< It holds `number` launches that were only counted.
      kLeftOut,    ///< It stands for `number` spans from the middle of a long run.
    };
    Kind kind;
    int64_t number;
    /// Seconds since Start.
    double begin;
    double end;
  };

  /// A longer run keeps its first and its last spans.
  static constexpr size_t kMostSpans = 40000;

  std::string device;
  /// Whether times are estimated from a sample of the calls.
  bool sampled = false;
  double elapsed_seconds = 0;
  /// The most that was in use at once, in the device's pool and in a GPU's page-locked memory on the host.
  size_t peak_bytes = 0;
  size_t peak_staging_bytes = 0;
  /// In the order of their first calls.
  std::vector<Operation> operations;
  /// In order, and without overlap.
  std::vector<Span> spans;

  /// Of all operations. Its time is the time that the device was busy.
  FunctionProfile Total() const;
  double IdleSeconds() const;
  /// The costliest first.
  std::vector<FunctionProfile> Functions() const;
  /// In the order of their first calls. One with no name, if any, is last, and holds the operations in no scope.
  std::vector<ScopeProfile> Scopes() const;
  /// Named "host to device", "device to host" and "within the device". Bytes count once, not as read and written.
  std::vector<FunctionProfile> Copies() const;
};

/// Whether the function copies between the host and a GPU, so that the GPU's ceilings do not bound it.
bool CrossesDevices(const FunctionProfile& function);

/// amount / seconds, or 0 if there were none.
inline double Per(double amount, double seconds) { return seconds > 0 ? amount / seconds : 0; }

}  // namespace senone
