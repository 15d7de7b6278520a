#include "src/corpus/list-lines.h"

#include <cmath>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/large-text.h"
#include "src/io/text.h"

namespace senone {

void ReportProblem(const ProblemCallback& on_problem, const std::string& message) {
  if (!on_problem) throw Error(message);
  on_problem(message);
}

void ForEachLineOfBytes(const std::filesystem::path& path, const ProblemCallback& on_problem,
                        const LineCallback& take) {
  LargeTextReader lines(path);
  for (int64_t number = 1; const std::optional<std::string_view> line = lines.NextBytes(); ++number) {
    try {
      if (line->size() > kLongestListLine)
        throw Error(fmt::format("the line is longer than {} bytes", kLongestListLine));
      take(*line, number);
    } catch (const Error& error) {
      ReportProblem(on_problem, fmt::format("{}: {}", lines.Locate(), error.what()));
    }
  }
}

void ForEachLine(const std::filesystem::path& path, const ProblemCallback& on_problem, const LineCallback& take) {
  ForEachLineOfBytes(path, on_problem, [&](std::string_view line, int64_t number) {
    if (!IsUtf8Text(line)) throw Error(std::string(kNotUtf8));
    if (!Trim(line).empty()) take(line, number);
  });
}

void ForEachEntry(const std::filesystem::path& table, const ProblemCallback& on_problem, const EntryCallback& take) {
  ForEachLine(table, on_problem, [&](std::string_view line, int64_t number) {
    const std::string key = ComposeAccents(TakeWord(line));
    if (!key.empty()) take(key, Trim(line), number);
  });
}

double ParseSeconds(std::string_view text) {
  const std::optional<double> seconds = ParseNumber<double>(text);
  if (seconds && std::isfinite(*seconds)) return *seconds;
  throw Error(fmt::format("'{:.200}' is not a time in seconds, such as 1.25", text));
}

}  // namespace senone
