#include "cudamatrix/tuning/tuning-database.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tuple>

#include "cudamatrix/error.h"

namespace senone {

/// The text of shipped.json.
std::string_view ShippedTuningJson();

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuningKey, vendor, architecture, device, precision, kernel, m, n, k)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuningResult, settings, microseconds)

namespace {

constexpr int kFormat = 1;

}  // namespace

TuningDatabase TuningDatabase::Parse(std::string_view json) try {
  const auto file = nlohmann::json::parse(json);
  if (const auto& format = file.at("senone_tuning"); format != kFormat) {
    throw Error(fmt::format("its format is version {}, and this release reads version {}", format.dump(), kFormat));
  }
  TuningDatabase database{file.at("cublas").get<std::string>(), {}};
  for (const auto& entry : file.at("entries").get_ref<const nlohmann::json::array_t&>()) {
    const auto key = entry.get<TuningKey>();
    const auto result = entry.get<TuningResult>();
    if (std::min({key.m, key.n, key.k}) < 1 || result.microseconds <= 0)
      throw Error("it is damaged: a size or time is not positive in " + entry.dump());
    database.Add(key, result);
  }
  return database;
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("it is damaged: {}", error.what()));
}

TuningDatabase TuningDatabase::Read(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) throw Error(fmt::format("it cannot be read: {}", std::strerror(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return Parse(text.str());
}

const TuningDatabase& TuningDatabase::Shipped() {
  static const TuningDatabase kShipped = Parse(ShippedTuningJson());
  return kShipped;
}

std::string TuningDatabase::Json() const {
  std::vector<std::string> lines;
  for (const auto& [key, result] : entries) {
    nlohmann::json entry = key;
    entry.update(result);
    lines.push_back(fmt::format("\n{}", entry.dump()));
  }
  return fmt::format("{{\"senone_tuning\": {}, \"cublas\": {}, \"entries\": [{}\n]}}\n", kFormat,
                     nlohmann::json(cublas).dump(), fmt::join(lines, ","));
}

void TuningDatabase::Add(const TuningKey& key, const TuningResult& result) {
  TuningResult& kept = entries.try_emplace(key, result).first->second;
  // Ties go by the settings, so that the order of merging does not matter.
  if (std::tie(result.microseconds, result.settings) < std::tie(kept.microseconds, kept.settings)) kept = result;
}

void TuningDatabase::Merge(const TuningDatabase& other) {
  other.CheckCublas(cublas);
  if (cublas.empty()) cublas = other.cublas;
  for (const auto& [key, result] : other.entries) Add(key, result);
}

void TuningDatabase::CheckCublas(const std::string& version) const {
  if (!cublas.empty() && !version.empty() && cublas != version)
    throw Error(fmt::format("it was made with cuBLAS {}, not {}", cublas, version));
}

TuningDatabase MergeTuningFiles(std::span<const std::string> paths,
                                const std::function<void(const std::string&, const std::string&)>& ignore) {
  const auto or_ignore = [&](const std::string& path, const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      ignore(path, error.what());
    }
  };
  std::vector<std::pair<std::string, TuningDatabase>> files;
  for (const std::string& path : paths) {
    if (access(path.c_str(), R_OK) != 0) throw Error(fmt::format("{}: cannot read: {}", path, std::strerror(errno)));
    or_ignore(path, [&] { files.emplace_back(path, TuningDatabase::Read(path)); });
  }
  if (files.empty()) throw Error("there is no usable file to merge");
  std::ranges::stable_partition(
      files, [](const auto& file) { return file.second.cublas == TuningDatabase::Shipped().cublas; });
  TuningDatabase merged;
  for (const auto& file : files) or_ignore(file.first, [&] { merged.Merge(file.second); });
  return merged;
}

}  // namespace senone
