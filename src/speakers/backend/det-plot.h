#pragma once

#include <string>

#include "src/speakers/backend/error-tradeoff.h"

namespace senone {

/// An SVG picture of the miss rate against the false alarm rate, on axes where Gaussian scores give a straight line.
std::string DrawDetCurve(const ErrorTradeoff& tradeoff, const DetectionCosts& costs);

}  // namespace senone
