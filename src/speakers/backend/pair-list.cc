#include "src/speakers/backend/pair-list.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <forward_list>
#include <ostream>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/speakers/backend/record.h"
#include "src/tables/extended-input.h"
#include "src/tables/extended-output.h"

namespace senone {
namespace {

using Fields = std::vector<std::string_view>;

struct WrittenPair {
  std::string_view enrolment;
  std::string_view test;
  std::optional<double> value;
};

/// How a file's lines are laid out.
struct Form {
  std::string_view pattern;
  std::optional<WrittenPair> (*parse)(const Fields&);
};

bool EqualButForCase(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, [](unsigned char c) { return std::tolower(c); });
}

std::optional<double> ParseLabel(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 9> kLabels{{{"target", 1},
                                                                        {"nontarget", 0},
                                                                        {"1", 1},
                                                                        {"0", 0},
                                                                        {"non-target", 0},
                                                                        {"tgt", 1},
                                                                        {"imp", 0},
                                                                        {"true", 1},
                                                                        {"false", 0}}};
  for (const auto& [label, value] : kLabels) {
    if (EqualButForCase(text, label)) return value;
  }
  return std::nullopt;
}

std::optional<WrittenPair> IfValued(std::string_view enrolment, std::string_view test, std::optional<double> value) {
  return value ? std::optional(WrittenPair{enrolment, test, value}) : std::nullopt;
}

std::optional<WrittenPair> ParseKaldiTrial(const Fields& fields) {
  if (fields.size() == 2) return WrittenPair{fields[0], fields[1], std::nullopt};
  return fields.size() == 3 ? IfValued(fields[0], fields[1], ParseLabel(fields[2])) : std::nullopt;
}

std::optional<WrittenPair> ParseVoxCelebTrial(const Fields& fields) {
  return fields.size() == 3 ? IfValued(fields[1], fields[2], ParseLabel(fields[0])) : std::nullopt;
}

std::optional<WrittenPair> ParseScore(const Fields& fields) {
  if (fields.size() != 3 && (fields.size() != 4 || !ParseLabel(fields[3]))) return std::nullopt;
  return IfValued(fields[0], fields[1], ParseNumber<double>(fields[2].substr(fields[2].starts_with('+') ? 1 : 0)));
}

constexpr Form kKaldiTrials{"KEY KEY [target|nontarget]", ParseKaldiTrial};
constexpr Form kVoxCelebTrials{"1|0 KEY KEY", ParseVoxCelebTrial};
constexpr Form kScores{"KEY KEY SCORE", ParseScore};

constexpr int kMostTitles = 3;

/// Keys may be "0" and "1" too, so the first line that only one form fits decides.
const Form& FormOfTrials(LineReader lines) {
  Record record;
  for (int i = 0; ReadRecord(lines, record); ++i) {
    if (i < kMostTitles && record.fields.size() == 2) continue;  // It may be a title.
    const bool kaldi = kKaldiTrials.parse(record.fields).has_value();
    if (kaldi != kVoxCelebTrials.parse(record.fields).has_value()) return kaldi ? kKaldiTrials : kVoxCelebTrials;
  }
  return kKaldiTrials;
}

/// Such as "enroll test", which has the form of a trial without a label.
bool NamesColumns(const Record& record) {
  constexpr std::array kNames{"enrol", "enroll", "enrolment", "enrollment", "model", "modelid"};
  return std::ranges::any_of(kNames, [&](std::string_view name) { return EqualButForCase(record.fields[0], name); });
}

/// Takes the few records, if any, that come before the first to fill the form. If none fits it at all, the first is
/// still taken, so that the error shows a line of data.
std::vector<Record> TakePossibleTitles(LineReader& lines, const Form& form) {
  LineReader ahead = lines;
  int titles = 0;
  int fullest = 0;
  Record record;
  for (int i = 0; i <= kMostTitles && ReadRecord(ahead, record); ++i) {
    const std::optional<WrittenPair> pair = form.parse(record.fields);
    const int fullness = !pair ? 0 : (pair->value ? 3 : (NamesColumns(record) ? 1 : 2));
    if (fullness > fullest || (i == 1 && fullest == 0)) titles = i;
    fullest = std::max(fullest, fullness);
  }
  std::vector<Record> records(titles);
  for (Record& title : records) ReadRecord(lines, title);
  return records;
}

bool MentionsKey(const Record& record, const KeyIndex& keys) {
  const auto is_key = [&](std::string_view word) { return keys.Find(word).has_value(); };
  std::string spaced(record.text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == ';'; }, ' ');
  return std::ranges::any_of(record.fields, is_key) || std::ranges::any_of(SplitWords(spaced), is_key);
}

/// Adds pairs to a list, and numbers their keys a batch at a time.
class PairCollector {
 public:
  PairCollector(const Form& form, PairList& list) : form_(form), list_(list) {}

  void Add(const Record& record) {
    constexpr size_t kBatchKeys = 64;
    const std::optional<WrittenPair> pair = form_.parse(record.fields);
    if (!pair) {
      throw Error(
          fmt::format("{}:{}: expected '{}' but found '{:.200}'", list_.name, record.line, form_.pattern, record.text));
    }
    list_.pairs.push_back({0, 0, record.line, pair->value});
    const bool ascii = IsAscii(record.text);
    for (const std::string_view key : {pair->enrolment, pair->test}) {
      waiting_.push_back(ascii ? key : composed_.emplace_front(ComposeAccents(key)));
    }
    if (waiting_.size() == kBatchKeys) Flush();
  }

  void Flush() {
    const std::vector<int32_t> numbers = list_.keys.Add(waiting_);
    auto pair = list_.pairs.end() - std::ssize(numbers) / 2;
    for (size_t i = 0; i < numbers.size(); i += 2, ++pair) {
      pair->enrolment = numbers[i];
      pair->test = numbers[i + 1];
    }
    waiting_.clear();
    composed_.clear();
  }

 private:
  const Form& form_;
  PairList& list_;
  std::vector<std::string_view> waiting_;
  std::forward_list<std::string> composed_;
};

PairList ParsePairList(const NamedBytes& file, const Form& form) {
  PairList list;
  list.name = file.name;
  list.pairs.reserve(std::ranges::count(file.bytes, '\n') + 1);
  LineReader lines(file.name, file.bytes);
  const std::vector<Record> possible_titles = TakePossibleTitles(lines, form);
  PairCollector collector(form, list);
  for (Record record; ReadRecord(lines, record);) collector.Add(record);
  collector.Flush();
  const auto after_titles = std::ssize(list.pairs);
  for (const Record& record : possible_titles) {
    // A line that names a key is a pair, with a mistake in it or without a label.
    if (MentionsKey(record, list.keys)) {
      collector.Add(record);
    } else {
      fmt::print(stderr, "warning: {}:{}: '{:.200}' is taken for a title\n", list.name, record.line, record.text);
    }
  }
  collector.Flush();
  std::ranges::rotate(list.pairs, list.pairs.begin() + after_titles);
  if (list.pairs.empty()) throw Error(fmt::format("{}: holds no line of '{}'", list.name, form.pattern));
  return list;
}

}  // namespace

std::string PairList::Locate(const Pair& pair) const { return fmt::format("{}:{}", name, pair.line); }

PairList ReadTrials(std::string_view name) {
  const NamedBytes file = ReadExtended(name);
  return ParsePairList(file, FormOfTrials({file.name, file.bytes}));
}

PairList ReadScores(std::string_view name) { return ParsePairList(ReadExtended(name), kScores); }

void PrintScores(const PairList& trials, const std::vector<double>& scores) {
  constexpr size_t kLookAhead = 16;
  constexpr size_t kBlockBytes = size_t{1} << 18U;
  WriteExtended("-", [&](std::ostream& out) {
    std::string block;
    std::array<char, 32> digits{};
    for (size_t i = 0; i < scores.size() && out; ++i) {
      const PairList::Pair& later = trials.pairs[std::min(i + kLookAhead, scores.size() - 1)];
      trials.keys.Prefetch(later.enrolment);
      trials.keys.Prefetch(later.test);
      (block += trials.keys[trials.pairs[i].enrolment]) += ' ';
      (block += trials.keys[trials.pairs[i].test]) += ' ';
      // The embeddings are floats, so further digits would be noise.
      block.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<float>(scores[i])).ptr) +=
          '\n';
      if (block.size() < kBlockBytes && i + 1 < scores.size()) continue;
      out << block;
      block.clear();
    }
  });
}

}  // namespace senone
