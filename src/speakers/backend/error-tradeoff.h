#pragma once

#include <vector>

#include "src/speakers/backend/labelled-scores.h"

namespace senone {

/// The shares of targets rejected and of non-targets accepted, at one threshold.
struct ErrorRates {
  double miss;
  double false_alarm;
};

struct DetectionCosts {
  double target_prior = 0.01;
  double miss = 1;
  double false_alarm = 1;

  /// Relative to the better of accepting every trial and rejecting every trial.
  double Of(ErrorRates rates) const;
};

/// The error rates at every threshold. Equal scores always fall on the same side of it.
class ErrorTradeoff {
 public:
  /// There are scores of both kinds.
  explicit ErrorTradeoff(LabelledScores scores);

  /// From accepting every trial to rejecting every trial.
  const std::vector<ErrorRates>& Points() const { return points_; }
  /// Where the straight lines between the points have the two rates equal.
  double EqualErrorRate() const;
  ErrorRates Cheapest(const DetectionCosts& costs) const;

 private:
  std::vector<ErrorRates> points_;
};

}  // namespace senone
