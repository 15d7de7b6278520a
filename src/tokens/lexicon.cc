#include "src/tokens/lexicon.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/line-reader.h"
#include "src/io/read-bytes.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr std::string_view kDigits = "0123456789";
/// Of one word. Each is compared with those before it.
constexpr size_t kMostPronunciations = 1000;

struct Line {
  int64_t number;
  std::string_view word;
  /// What follows the word, up to a comment or one of Kaldi's disambiguation symbols, such as #1.
  std::vector<std::string_view> fields;
  double probability = 1;
};

/// "AND(2)" gives "AND".
std::string_view WithoutVariantNumber(std::string_view word) {
  const size_t open = word.rfind('(');
  if (open == std::string_view::npos || open == 0 || !word.ends_with(')')) return word;
  return ParseNumber<unsigned>(word.substr(open + 1, word.size() - open - 2)) ? word.substr(0, open) : word;
}

std::vector<Line> ReadLines(std::string_view name, std::string_view contents) {
  std::vector<Line> lines;
  LineReader reader(name, contents);
  while (std::optional<std::string_view> text = reader.Next()) {
    const std::string_view word = TakeWord(*text);
    if (word.empty() || word.starts_with(";;;")) continue;
    std::vector<std::string_view> fields = SplitWords(*text);
    fields.erase(std::ranges::find_if(fields, [](std::string_view field) { return field[0] == '#'; }), fields.end());
    lines.push_back({reader.Number(), WithoutVariantNumber(word), std::move(fields)});
  }
  return lines;
}

bool IsWholeNumber(std::string_view field) { return field.find_first_not_of(kDigits) == std::string_view::npos; }

/// It has a digit, so the phones "inf" and "nan" are not.
bool IsFraction(std::string_view field) {
  return field.find_first_of(kDigits) != std::string_view::npos && !IsWholeNumber(field) && ParseNumber<double>(field);
}

bool BeginsWithProbability(const Line& line) {
  return !line.fields.empty() && (IsFraction(line.fields[0]) || line.fields[0] == "1" || line.fields[0] == "0");
}

/// Moves the line's probability out of its fields. Those of silence, which follow in lexiconp_silprob.txt, are dropped.
void TakeProbability(std::string_view name, Line& line) {
  line.probability = ParseNumber<double>(line.fields[0]).value_or(-1);
  if (line.probability < 0 || line.probability > 1) {
    throw Error(fmt::format("{}:{}: the probability of '{}' is {}, which is not from 0 to 1", name, line.number,
                            line.word, line.fields[0]));
  }
  line.fields.erase(line.fields.begin(), std::find_if_not(line.fields.begin() + 1, line.fields.end(), IsFraction));
}

std::vector<Line> ReadPronunciations(std::string_view name, std::string_view contents) {
  std::vector<Line> lines = ReadLines(name, contents);
  if (lines.empty()) throw Error(fmt::format("{}: holds no word", name));
  // Phones may be numbered, so a bare 1 is a probability only among others.
  const bool weighted = 2 * std::ranges::count_if(lines, BeginsWithProbability) > std::ssize(lines);
  for (Line& line : lines) {
    if (BeginsWithProbability(line) && (weighted || IsFraction(line.fields[0]))) TakeProbability(name, line);
    if (line.fields.empty()) {
      throw Error(fmt::format("{}:{}: '{:.200}' has no phones; a line is a word and its phones, with spaces between",
                              name, line.number, line.word));
    }
  }
  std::ranges::stable_sort(lines, std::greater(), &Line::probability);
  return lines;
}

}  // namespace

Lexicon::Lexicon(std::string_view name, std::string_view contents) {
  const std::vector<Line> lines = ReadPronunciations(name, contents);
  std::unordered_map<std::string_view, int32_t> indices;
  for (const Line& line : lines) {
    for (const std::string_view phone : line.fields) {
      if (indices.try_emplace(phone).second) phones_.push_back(ComposeAccents(phone));
    }
  }
  std::ranges::sort(phones_);
  phones_.erase(std::unique(phones_.begin(), phones_.end()), phones_.end());
  for (auto& [phone, index] : indices)
    index = static_cast<int32_t>(std::ranges::lower_bound(phones_, ComposeAccents(phone)) - phones_.begin());

  for (const Line& line : lines) {
    Pronunciation pronunciation;
    for (const std::string_view phone : line.fields) pronunciation.push_back(indices.at(phone));
    std::vector<Pronunciation>& known = words_[ComposeAccents(line.word)];
    if (std::ranges::find(known, pronunciation) == known.end()) known.push_back(std::move(pronunciation));
    if (known.size() > kMostPronunciations) {
      throw Error(fmt::format("{}:{}: '{:.200}' has more than {} pronunciations", name, line.number, line.word,
                              kMostPronunciations));
    }
  }
}

Lexicon Lexicon::Read(const std::filesystem::path& path) { return {path.string(), ReadFile(path)}; }

std::span<const Lexicon::Pronunciation> Lexicon::Pronunciations(std::string_view word) const {
  const auto found = words_.find(ComposeAccents(word));
  if (found == words_.end()) return {};
  return found->second;
}

std::string Lexicon::Text() const {
  std::string text;
  for (const auto& [word, pronunciations] : words_) {
    for (const Pronunciation& pronunciation : pronunciations) {
      // Reading takes one variant number off, and a probability keeps a numbered phone from passing for one.
      text.append(word).append(WithoutVariantNumber(word) == word ? " 1" : "(1) 1");
      for (const int32_t phone : pronunciation) text.append(" ").append(phones_[phone]);
      text += '\n';
    }
  }
  return text;
}

}  // namespace senone
