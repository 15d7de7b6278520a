#pragma once

#include "src/reports/run-report.h"
#include "src/training/training-data.h"

// What the trainer chose, in words.

namespace senone {

/// The examples, the features, the network and the augmentation. `parameters` are those that are trained.
void ReportChoices(const TrainingData& data, const Examples& validation, const Model& model,
                   const Parameters& parameters, const TrainingSettings& settings, RunReport& report);
void ReportSchedule(const TrainingSettings& settings, const OptimizerOptions& optimizer, RunReport& report);

}  // namespace senone
