#include "src/speakers/backend/error-tradeoff.h"

#include <algorithm>
#include <cmath>

namespace senone {

double DetectionCosts::Of(ErrorRates rates) const {
  const double rejecting_all = miss * target_prior;
  const double accepting_all = false_alarm * (1 - target_prior);
  return (rejecting_all * rates.miss + accepting_all * rates.false_alarm) / std::min(rejecting_all, accepting_all);
}

ErrorTradeoff::ErrorTradeoff(LabelledScores scores) : points_{{0, 1}} {
  auto& [targets, nontargets] = scores;
  const auto target_count = static_cast<double>(targets.size());
  const auto nontarget_count = static_cast<double>(nontargets.size());
  points_.reserve(targets.size() + nontargets.size() + 1);
  for (std::vector<double>* kind : {&targets, &nontargets}) {
    std::ranges::sort(*kind);
    kind->push_back(HUGE_VAL);  // Stops the walk below at the end of either kind.
  }
  size_t missed = 0;
  size_t rejected = 0;
  while (missed + rejected + 2 < targets.size() + nontargets.size()) {
    const double score = std::min(targets[missed], nontargets[rejected]);
    while (targets[missed] == score) ++missed;
    while (nontargets[rejected] == score) ++rejected;
    points_.push_back({missed / target_count, (nontarget_count - rejected) / nontarget_count});
  }
}

double ErrorTradeoff::EqualErrorRate() const {
  const auto gap = [](ErrorRates rates) { return rates.miss - rates.false_alarm; };
  const auto after = std::ranges::lower_bound(points_, 0.0, {}, gap);
  const ErrorRates before = after[-1];
  return std::lerp(before.miss, after->miss, gap(before) / (gap(before) - gap(*after)));
}

ErrorRates ErrorTradeoff::Cheapest(const DetectionCosts& costs) const {
  return *std::ranges::min_element(points_, {}, [&](ErrorRates rates) { return costs.Of(rates); });
}

}  // namespace senone
