#include "cudamatrix/profile/stopwatch.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace senone {

void Stopwatch::Start() {
  pending_.clear();
  std::array<std::unique_ptr<Event>, 16> events;
  for (auto& event : events) event = Mark();
  // Again, now that none has to be created between two others.
  for (const auto& event : events) event->Record();
  event_seconds_ = std::numeric_limits<double>::infinity();
  for (size_t i = 1; i < events.size(); ++i) {
    event_seconds_ = std::min(event_seconds_, events[i]->SecondsSince(*events[i - 1]));
  }
  for (auto& event : events) Recycle(std::move(event));
  latest_ = Mark();
  latest_seconds_ = 0;
}

std::unique_ptr<Event> Stopwatch::Mark() {
  if (spare_.empty()) spare_.push_back(device_.NewEvent());
  std::unique_ptr<Event> event = std::move(spare_.back());
  spare_.pop_back();
  event->Record();
  return event;
}

void Stopwatch::EndLap(std::unique_ptr<Event> begin, Reader read) {
  pending_.push_back({std::move(begin), Mark(), std::move(read)});
  while (!pending_.empty() && pending_.front().end->IsReached()) ReadOldest();
}

void Stopwatch::ReadAll() {
  while (!pending_.empty()) ReadOldest();
}

void Stopwatch::ReadOldest() {
  Pending lap = std::move(pending_.front());
  pending_.pop_front();
  const double begin = latest_seconds_ + lap.begin->SecondsSince(*latest_);
  const double end = begin + lap.end->SecondsSince(*lap.begin);
  lap.read({*lap.begin, std::exchange(latest_seconds_, end), begin, end});
  Recycle(std::move(lap.begin));
  Recycle(std::exchange(latest_, std::move(lap.end)));
}

double Stopwatch::Net(double seconds) const { return WithoutOverhead(seconds, event_seconds_); }

double WithoutOverhead(double seconds, double overhead) { return std::max(seconds - overhead, seconds / 10); }

}  // namespace senone
