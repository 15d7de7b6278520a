#pragma once

#include <deque>
#include <vector>

#include "cudamatrix/profile/profile.h"

namespace senone {

/// Keeps a run's first and last spans, and one that stands for all between them.
class SpanLog {
 public:
  void Add(const Profile::Span& span) {
    if (first_.size() < Profile::kMostSpans / 2) return first_.push_back(span);
    last_.push_back(span);
    if (last_.size() < Profile::kMostSpans / 2) return;
    if (left_out_.number++ == 0) left_out_.begin = last_.front().begin;
    left_out_.end = last_.front().end;
    last_.pop_front();
  }

  std::vector<Profile::Span> Spans() const {
    std::vector<Profile::Span> spans = first_;
    if (left_out_.number > 0) spans.push_back(left_out_);
    spans.insert(spans.end(), last_.begin(), last_.end());
    return spans;
  }

 private:
  std::vector<Profile::Span> first_;
  Profile::Span left_out_{Profile::Span::Kind::kLeftOut, 0, 0, 0};
  std::deque<Profile::Span> last_;
};

}  // namespace senone
