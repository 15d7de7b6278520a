#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/element-type.h"

namespace senone {

class Device;
class Event;
struct TuningDatabase;

/// What a tuning database knows a device by.
struct DeviceIdentity {
  std::string vendor;
  std::string architecture;
  std::string model;
  /// Empty for the CPU.
  std::string cublas = {};
};

/// A launch that can be made in several ways.
struct TunableLaunch {
  std::string_view kernel;
  ElementType precision;
  int64_t m;
  int64_t n;
  int64_t k;
};

/// Picks among the ways to make a launch, from a database and never by timing, so that runs repeat.
class Tuner {
 public:
  class Choice {
   public:
    explicit Choice(size_t index, Event* end = nullptr) : index_(index), end_(end) {}
    size_t index() const { return index_; }
    /// Call it after the launch, which is timed up to here while tuning.
    void Done() const;

   private:
    size_t index_;
    Event* end_;
  };

  explicit Tuner(Device& device);
  ~Tuner();

  /// For the device itself, as it opens.
  void Identify(DeviceIdentity identity);

  /// Puts `database` before the shipped one and any given earlier. Throws if it is for another version of cuBLAS.
  /// Graphs that were captured keep their choices.
  void Use(const TuningDatabase& database);
  /// Leaves every choice to the built-in rules.
  void Clear();

  /// Whether Choose may pick any but the first candidate.
  bool MayDepart(const TunableLaunch& launch);
  /// The first candidate is the built-in rule's.
  Choice Choose(const TunableLaunch& launch, std::span<const std::vector<int32_t>> candidates);

  /// Times each candidate of each launch that `work` makes, in its place there, for about `seconds` in all. `work` is
  /// such as a Replayer takes, and runs many times.
  TuningDatabase Tune(const std::function<void()>& work, double seconds);

 private:
  class Table;
  class Trials;

  Table& table();

  Device& device_;
  DeviceIdentity identity_;
  std::unique_ptr<Table> table_;
  Trials* trials_ = nullptr;
};

}  // namespace senone
