#include "src/speakers/backend/labelled-scores.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/speakers/backend/bucket-order.h"

namespace senone {
namespace {

using Pair = PairList::Pair;

std::string Describe(const PairList& list, const Pair& pair) {
  return fmt::format("{}: '{} {}'", list.Locate(pair), list.keys[pair.enrolment], list.keys[pair.test]);
}

void CheckLabels(const PairList& trials) {
  for (const Pair& trial : trials.pairs) {
    if (!trial.value) throw Error(fmt::format("{} has no label, 'target' or 'nontarget'", Describe(trials, trial)));
  }
  for (const bool target : {true, false}) {
    if (std::ranges::any_of(trials.pairs, [&](const Pair& trial) { return (trial.value == 1) == target; })) continue;
    throw Error(fmt::format("{}: none of its {} trials is a {}; error rates need both kinds", trials.name,
                            trials.pairs.size(), target ? "target" : "non-target"));
  }
}

/// Finds the lines of a score file by their keys, and remembers which were asked for.
class ScoreFinder {
 public:
  explicit ScoreFinder(const PairList& scores)
      : scores_(scores),
        tests_(Column(scores, &Pair::test)),
        by_enrolment_(Column(scores, &Pair::enrolment), scores.keys.Size()),
        used_(tests_.size()) {
    for (int32_t key = 0; key < scores.keys.Size(); ++key) {
      std::ranges::sort(by_enrolment_.Places(key), {}, [&](size_t place) { return std::pair(tests_[place], place); });
    }
  }

  std::optional<double> Use(int32_t enrolment, int32_t test) {
    const auto places = std::ranges::equal_range(by_enrolment_.Places(enrolment), test, {},
                                                 [&](size_t place) { return tests_[place]; });
    if (places.empty()) return std::nullopt;
    const Pair& first = scores_.pairs[places.front()];
    for (const size_t place : places) {
      used_[place] = true;
      const Pair& pair = scores_.pairs[place];
      if (std::isfinite(*pair.value) && pair.value == first.value) continue;
      throw Error(fmt::format("{} has the score {}{}", Describe(scores_, pair), *pair.value,
                              &pair == &first ? "" : fmt::format(", but {} on line {}", *first.value, first.line)));
    }
    return first.value;
  }

  void WarnOfUnused() const {
    const auto unused = std::find(used_.begin(), used_.end(), false);
    if (unused == used_.end()) return;
    fmt::print(stderr, "warning: {} is not a trial; scores ignored for this reason: {}\n",
               Describe(scores_, scores_.pairs[unused - used_.begin()]), std::count(unused, used_.end(), false));
  }

 private:
  static std::vector<int32_t> Column(const PairList& list, int32_t Pair::* key) {
    std::vector<int32_t> keys(list.pairs.size());
    std::ranges::transform(list.pairs, keys.begin(), key);
    return keys;
  }

  const PairList& scores_;
  std::vector<int32_t> tests_;
  /// Within an enrolment, by test.
  BucketOrder by_enrolment_;
  std::vector<bool> used_;
};

}  // namespace

LabelledScores LabelScores(const PairList& trials, const PairList& scores) {
  CheckLabels(trials);
  std::vector<std::optional<int32_t>> key_in_scores;
  for (int32_t key = 0; key < trials.keys.Size(); ++key)
    key_in_scores.push_back(scores.keys.FindByPath(trials.keys[key]));
  ScoreFinder finder(scores);
  LabelledScores labelled;
  std::vector<const Pair*> unscored;
  for (const Pair& trial : trials.pairs) {
    const std::optional<int32_t> enrolment = key_in_scores[trial.enrolment];
    const std::optional<int32_t> test = key_in_scores[trial.test];
    if (const std::optional<double> score = enrolment && test ? finder.Use(*enrolment, *test) : std::nullopt) {
      (trial.value == 1 ? labelled.targets : labelled.nontargets).push_back(*score);
    } else {
      unscored.push_back(&trial);
    }
  }
  if (!unscored.empty()) {
    throw Error(fmt::format("{} has no score in {}; trials without one: {} of {}", Describe(trials, *unscored.front()),
                            scores.name, unscored.size(), trials.pairs.size()));
  }
  finder.WarnOfUnused();
  return labelled;
}

}  // namespace senone
