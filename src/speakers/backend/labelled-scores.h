#pragma once

#include <vector>

#include "src/speakers/backend/pair-list.h"

namespace senone {

struct LabelledScores {
  std::vector<double> targets;
  std::vector<double> nontargets;
};

/// Finds each trial's score by its two keys, and warns of scores that no trial uses. Throws if a trial has no label or
/// no finite score, if a pair has two different scores, or if either kind of trial is absent.
LabelledScores LabelScores(const PairList& trials, const PairList& scores);

}  // namespace senone
