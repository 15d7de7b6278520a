#include "src/corpus/skip-log.h"

#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

void SkipLog::Skip(std::string_view key, std::string_view reason) {
  ++count_;
  // One write per line, so that lines from different threads do not mix.
  fmt::print(stderr, "skipped {}: {}\n", key, reason);
}

void SkipLog::Finish(size_t total) const {
  const size_t count = count_;
  if (count == 0) return;
  const double share = static_cast<double>(count) / static_cast<double>(total);
  fmt::print(stderr, "skipped {} of {} utterances ({:.1f}%)\n", count, total, 100 * share);
  if (count >= total) throw Error("every utterance was skipped");
  if (share > max_share_) {
    throw Error(
        fmt::format("{} of {} utterances were skipped, above the limit of {:g}%", count, total, 100 * max_share_));
  }
}

}  // namespace senone
