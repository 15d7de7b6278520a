#pragma once

#include <functional>

namespace senone {

/// The part of a job that must keep its place, such as writing its result.
using JobEnding = std::function<void()>;
using Job = std::function<JobEnding()>;

/// Runs jobs on `threads` threads, of which this is one, and their endings on this thread in the jobs' order. `next` is
/// called by one thread at a time, and gives an empty job after the last. An exception comes out in its job's place.
void RunInOrder(int threads, const std::function<Job()>& next);

}  // namespace senone
