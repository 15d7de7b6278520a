#include "src/tables/master-label-file.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/tables/htk-features.h"
#include "src/tables/htk-names.h"

namespace senone {
namespace {

constexpr std::string_view kFirstLine = "#!MLF!#";
/// At the usual rate, two days for an entry and 44 minutes for a label. More is damage, and must not size a buffer.
constexpr double kMostFrames = 1 << 24;
constexpr double kMostFramesOfLabel = 1 << 18;

std::string_view Unquoted(std::string_view word) {
  const bool quoted = word.size() >= 2 && word.front() == '"' && word.back() == '"';
  return quoted ? word.substr(1, word.size() - 2) : word;
}

}  // namespace

MasterLabelFile::MasterLabelFile(const Specifier::Labels& labels)
    : file_(ReadExtended(labels.file)),
      lines_(file_.name, file_.bytes),
      ticks_per_frame_(labels.period_ms * HtkFeatures::kTicksPerMillisecond) {
  if (const std::string_view first = NextLine(); first != kFirstLine) {
    throw Error(fmt::format("{}: expected '{}' on the first line but found '{:.24}'", Name(), kFirstLine, first));
  }
  if (!labels.list) return;
  list_ = ReadExtended(*labels.list);
  LineReader lines(list_.name, list_.bytes);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const std::string_view label = Unquoted(Trim(*line));
    if (SplitWords(label).size() > 1 || (!label.empty() && !ids_.emplace(label, ids_.size()).second)) {
      throw Error(fmt::format("{}:{}: expected one new label but found '{}'", list_.name, lines.Number(), label));
    }
  }
}

bool MasterLabelFile::Next(std::string& key, std::vector<int32_t>& alignment) {
  std::string_view line = NextLine();
  while (line == kFirstLine) line = NextLine();  // Files are often joined with cat.
  if (line.empty()) return false;
  key = KeyOfHtkName(Unquoted(line));
  alignment.clear();
  try {
    if (Unquoted(line) == line) throw Error(fmt::format("expected a name in quotes but found '{:.200}'", line));
    while ((line = NextLine()) != ".") {
      if (line.empty()) throw Error(fmt::format("expected '.' but the input ends after {} frames", alignment.size()));
      AppendLabel(line, alignment);
    }
  } catch (const Error& error) {
    throw Error(fmt::format("{}:{}: key '{}': {}", Name(), lines_.Number(), key, error.what()));
  }
  return true;
}

std::string_view MasterLabelFile::NextLine() {
  while (const std::optional<std::string_view> line = lines_.Next()) {
    if (!Trim(*line).empty()) return Trim(*line);
  }
  return {};
}

void MasterLabelFile::AppendLabel(std::string_view line, std::vector<int32_t>& alignment) const {
  std::string_view rest = line;
  const std::optional<double> start = ParseNumber<double>(TakeWord(rest));
  const std::optional<double> end = ParseNumber<double>(TakeWord(rest));
  if (!start || !end || rest.empty()) throw Error(fmt::format("expected 'START END LABEL' but found '{:.200}'", line));
  const double first = std::round(*start / ticks_per_frame_);
  const double last = std::round(*end / ticks_per_frame_);
  if (first != static_cast<double>(alignment.size())) {
    throw Error(fmt::format("a label starts at frame {} but those before it end at frame {}", first, alignment.size()));
  }
  if (std::isnan(last) || last < first || last > std::min(kMostFrames, first + kMostFramesOfLabel)) {
    throw Error(fmt::format("a label starts at frame {} and ends at frame {}; it may have up to {}, and an entry {}",
                            first, last, kMostFramesOfLabel, kMostFrames));
  }
  alignment.resize(static_cast<size_t>(last), IdOf(Unquoted(TakeWord(rest))));
}

int32_t MasterLabelFile::IdOf(std::string_view label) const {
  if (list_.name.empty()) {
    if (const std::optional<int32_t> id = ParseNumber<int32_t>(label)) return *id;
    throw Error(
        fmt::format("the label '{}' is not an integer: write 'mlf:FILE,LIST' with a list of the labels", label));
  }
  const auto found = ids_.find(label);
  if (found == ids_.end()) throw Error(fmt::format("the label '{}' is not in {}", label, list_.name));
  return found->second;
}

}  // namespace senone
