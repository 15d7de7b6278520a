#include "src/scoring/error-unit.h"

#include <algorithm>
#include <array>

#include "src/io/text.h"
#include "src/io/unspaced-scripts.h"

namespace senone {

std::string_view UnitName(ErrorUnit unit) {
  static constexpr std::array<std::string_view, 3> kNames = {"words", "characters", "phones"};
  return kNames.at(static_cast<size_t>(unit));
}

std::string_view RateName(ErrorUnit unit) {
  static constexpr std::array<std::string_view, 3> kNames = {"WER", "CER", "PER"};
  return kNames.at(static_cast<size_t>(unit));
}

ErrorUnit ChooseErrorUnit(const TextList& transcripts) {
  // A word of another script counts once, however long it is.
  int64_t lead = 0;
  for (const std::string_view transcript : transcripts.All()) {
    for (const std::string_view word : SplitWords(transcript)) {
      const int64_t unspaced = IsAscii(word) ? 0 : std::ranges::count_if(SplitCodePoints(word), IsUnspaced);
      lead += unspaced > 0 ? unspaced : -1;
    }
  }
  return lead > 0 ? ErrorUnit::kCharacters : ErrorUnit::kWords;
}

std::vector<std::string_view> SplitUnits(std::string_view text, ErrorUnit unit) {
  if (unit != ErrorUnit::kCharacters) return SplitWords(text);
  std::vector<std::string_view> characters;
  for (const std::string_view word : SplitWords(text))
    std::ranges::copy(SplitCodePoints(word), std::back_inserter(characters));
  return characters;
}

}  // namespace senone
