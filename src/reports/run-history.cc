#include "src/reports/run-history.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/json.h"

namespace senone {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MarkedWord, said, heard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UtteranceResult, key, verdict, words)

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): the library finds these by name.
void to_json(nlohmann::json& json, const RunPosition& at) {
  json = {{"step", at.step}, {"epoch", at.epoch}, {"seconds", at.seconds}};
}

void from_json(const nlohmann::json& json, RunPosition& at) {
  RefuseHugeFloats(json);
  at = {json.at("step"), json.at("epoch"), json.at("seconds")};
}

void to_json(nlohmann::json& json, const ValidationFigures& figures) {
  json = {{"measure", figures.measure}, {"percent", figures.percent}, {"averaged", figures.averaged}};
  if (figures.loss) json["loss"] = *figures.loss;
}

void from_json(const nlohmann::json& json, ValidationFigures& figures) {
  figures = {std::nullopt, json.at("measure"), json.at("percent"), json.at("averaged")};
  if (json.contains("loss")) figures.loss = json.at("loss").get<double>();
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stretch, end, learning_rate, loss, labels, audio_seconds, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, stretches, validations, samples, worst)

std::string RunHistory(const RunRecord& run) {
  return nlohmann::json(run).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void RestoreHistory(const std::string& history, RunRecord& run) {
  try {
    ParseJson(history).get_to(run);
  } catch (const std::exception& error) {
    throw Error(fmt::format("the checkpoint's history is damaged: {}", error.what()));
  }
}

}  // namespace senone
