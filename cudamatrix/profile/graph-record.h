#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cudamatrix/device.h"
#include "cudamatrix/profile/sampler.h"

namespace senone {

/// The operations that some work launched.
struct CallList {
  struct Call {
    int scope;
    std::string name;
    double bytes;
    double flops;
  };
  std::vector<Call> calls;
  /// None, or one before the first call and one after each: the end of a call is the start of the next.
  std::vector<std::unique_ptr<Event>> marks;
};

/// A Replayer's runs in one profile.
struct GraphTally {
  int64_t runs = 0;
  /// The index of each call in Profile::operations. Graphs that agree in this are kin: they differ only in shapes.
  std::vector<int> operations;
  /// Of the plain graph, which has no events inside it.
  Sampler whole;
  /// Of each call, in runs that have an event after each.
  Sampler parts;
  bool has_replayed = false;
  /// Another run of the marked graph would overwrite the times.
  bool marks_are_unread = false;
};

/// What the profiler keeps for a Replayer.
struct GraphRecord {
  /// Its marks are those of `marked_graph`.
  CallList list;
  std::function<void()> marked_graph;
  GraphTally tally;
};

/// The seconds that each call takes in a run of the plain graph. A graph whose calls were not timed divides its time
/// as its nearest kin among `graphs` does.
std::vector<double> EstimateCalls(const GraphTally& graph, std::span<const std::shared_ptr<GraphRecord>> graphs);

}  // namespace senone
