#include "bin/suggestions.h"

#include <fmt/core.h>

#include <algorithm>

#include "src/io/text.h"
#include "src/scoring/word-edits.h"

namespace senone {

std::string DidYouMean(std::string_view typed, const std::vector<std::string>& names) {
  constexpr int64_t kMostEdits = 2;  // Swapping two letters takes two.
  const auto letters = static_cast<int64_t>(typed.size() - std::min(typed.find_first_not_of('-'), typed.size()));
  if (letters < 2 || !IsUtf8Text(typed) || names.empty()) return "";
  // A name that was cut short counts as one edit, and yields to a real one.
  const auto distance = [&](const std::string& name) {
    const auto edits = static_cast<double>(CountWordEdits(name, typed, ErrorUnit::kCharacters).Errors());
    return name.starts_with(typed) ? std::min(edits, 1.5) : edits;
  };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) > std::min<double>(kMostEdits, 0.5 * letters)) return "";
  return fmt::format("; did you mean '{}'?", nearest);
}

void PrintCompletion(std::string_view name, std::string_view help) {
  fmt::print("{}\t{}\n", name, help.substr(0, help.find('\n')));
}

}  // namespace senone
