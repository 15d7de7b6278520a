#include "src/speakers/backend/labelled-scores.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"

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

/// The lines of a score file, grouped by their first key and sorted by their second.
class ScoresByPair {
 public:
  struct Entry {
    int32_t test;
    bool used;
    const Pair* pair;
  };

  explicit ScoresByPair(const PairList& scores) : starts_(scores.keys.Size() + 1), entries_(scores.pairs.size()) {
    for (const Pair& pair : scores.pairs) ++starts_[pair.enrolment];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Pair& pair : scores.pairs) entries_[--starts_[pair.enrolment]] = {pair.test, false, &pair};
    for (int32_t key = 0; key < scores.keys.Size(); ++key) {
      std::ranges::sort(Group(key), {}, [](const Entry& entry) { return std::pair(entry.test, entry.pair); });
    }
  }

  /// In the order of their lines.
  std::span<Entry> Find(std::optional<int32_t> enrolment, std::optional<int32_t> test) {
    if (!enrolment || !test) return {};
    return std::ranges::equal_range(Group(*enrolment), *test, {}, &Entry::test);
  }
  const std::vector<Entry>& Entries() const { return entries_; }

 private:
  std::span<Entry> Group(int32_t key) { return {entries_.data() + starts_[key], entries_.data() + starts_[key + 1]}; }

  std::vector<size_t> starts_;
  std::vector<Entry> entries_;
};

/// The one score that all of `lines` give.
double UseScore(std::span<ScoresByPair::Entry> lines, const PairList& scores) {
  const Pair& first = *lines.front().pair;
  if (lines.front().used) return *first.value;
  for (ScoresByPair::Entry& entry : lines) {
    entry.used = true;
    const double score = *entry.pair->value;
    if (!std::isfinite(score)) throw Error(fmt::format("{} has the score {}", Describe(scores, *entry.pair), score));
    if (score == first.value) continue;
    throw Error(fmt::format("{} has the score {}, but {} on line {}", Describe(scores, *entry.pair), score,
                            *first.value, first.line));
  }
  return *first.value;
}

}  // namespace

LabelledScores LabelScores(const PairList& trials, const PairList& scores) {
  CheckLabels(trials);
  std::vector<std::optional<int32_t>> key_in_scores;
  for (int32_t key = 0; key < trials.keys.Size(); ++key)
    key_in_scores.push_back(scores.keys.FindByPath(trials.keys[key]));
  ScoresByPair by_pair(scores);
  LabelledScores labelled;
  std::vector<const Pair*> unscored;
  for (const Pair& trial : trials.pairs) {
    const auto lines = by_pair.Find(key_in_scores[trial.enrolment], key_in_scores[trial.test]);
    if (lines.empty()) {
      unscored.push_back(&trial);
    } else {
      (trial.value == 1 ? labelled.targets : labelled.nontargets).push_back(UseScore(lines, scores));
    }
  }
  if (!unscored.empty()) {
    throw Error(fmt::format("{} has no score in {}; trials without one: {} of {}", Describe(trials, *unscored.front()),
                            scores.name, unscored.size(), trials.pairs.size()));
  }
  const auto& entries = by_pair.Entries();
  if (const auto unused = std::ranges::count(entries, false, &ScoresByPair::Entry::used); unused > 0) {
    fmt::print(stderr, "warning: {} is not a trial; scores ignored for this reason: {}\n",
               Describe(scores, *std::ranges::find(entries, false, &ScoresByPair::Entry::used)->pair), unused);
  }
  return labelled;
}

}  // namespace senone
