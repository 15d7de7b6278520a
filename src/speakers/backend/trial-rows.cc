#include "src/speakers/backend/trial-rows.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr int32_t kNotYet = -1;

/// The embeddings' keys.
class KnownKeys {
 public:
  KnownKeys(std::span<const std::string> keys, std::string_view source) : index_(keys, source), source_(source) {}

  /// `line` is the part of `file` that names the key.
  template <class File, class Line>
  int32_t RowOf(std::string_view key, const File& file, const Line& line) const {
    if (const std::optional<int32_t> row = index_.FindByPath(key)) return *row;
    throw Error(fmt::format("{}: '{}' is not in {}{}", file.Locate(line), key, source_,
                            index_.Size() == 0 ? "" : fmt::format(", whose first key is '{}'", index_[0])));
  }

 private:
  KeyIndex index_;
  std::string_view source_;
};

TrialRows::Speaker Enrol(const TextTable& spk2utt, std::string_view speaker, const KnownKeys& known) {
  const TextTable::Entry& entry = *spk2utt.Find(speaker);
  TrialRows::Speaker enrolled{entry.key, {}};
  for (const std::string_view key : SplitWords(entry.value)) {
    enrolled.utterances.push_back(known.RowOf(ComposeAccents(key), spk2utt, entry));
  }
  return enrolled;
}

/// Turns the trials' rows of embeddings into places in the list of rows that are used.
void KeepUsedRows(size_t all_rows, TrialRows& found) {
  std::vector<std::vector<int32_t>*> sides{&found.tests};
  if (found.speakers.empty()) sides.push_back(&found.enrolments);
  std::vector<int32_t> place(all_rows, kNotYet);
  for (const std::vector<int32_t>* side : sides) {
    for (const int32_t row : *side) place[row] = 0;
  }
  for (int32_t row = 0; row < std::ssize(place); ++row) {
    if (place[row] == kNotYet) continue;
    place[row] = static_cast<int32_t>(found.utterances.size());
    found.utterances.push_back(row);
  }
  for (std::vector<int32_t>* side : sides) {
    for (int32_t& row : *side) row = place[row];
  }
}

}  // namespace

void CheckEnrolled(const PairList& trials, const TextTable& spk2utt) {
  std::vector<bool> checked(trials.keys.Size());
  for (const PairList::Pair& trial : trials.pairs) {
    if (checked[trial.enrolment]) continue;
    checked[trial.enrolment] = true;
    const std::string_view speaker = trials.keys[trial.enrolment];
    const TextTable::Entry* entry = spk2utt.Find(speaker);
    if (entry == nullptr) {
      throw Error(fmt::format("{}: '{}' is not a speaker in {}", trials.Locate(trial), speaker, spk2utt.Name()));
    }
    if (SplitWords(entry->value).empty())
      throw Error(fmt::format("{}: '{}' has no utterance", spk2utt.Locate(*entry), speaker));
  }
}

TrialRows FindTrialRows(const PairList& trials, const TextTable* spk2utt, std::span<const std::string> keys,
                        std::string_view source) {
  const KnownKeys known(keys, source);
  TrialRows found;
  found.enrolments.reserve(trials.pairs.size());
  found.tests.reserve(trials.pairs.size());
  std::vector<int32_t> row_of_key(trials.keys.Size(), kNotYet);
  std::vector<int32_t> speaker_of_key(trials.keys.Size(), kNotYet);
  for (const PairList::Pair& trial : trials.pairs) {
    const auto row_of = [&](int32_t key) {
      if (row_of_key[key] == kNotYet) row_of_key[key] = known.RowOf(trials.keys[key], trials, trial);
      return row_of_key[key];
    };
    const auto speaker_of = [&](int32_t key) {
      if (speaker_of_key[key] == kNotYet) {
        speaker_of_key[key] = static_cast<int32_t>(found.speakers.size());
        found.speakers.push_back(Enrol(*spk2utt, trials.keys[key], known));
      }
      return speaker_of_key[key];
    };
    found.enrolments.push_back(spk2utt == nullptr ? row_of(trial.enrolment) : speaker_of(trial.enrolment));
    found.tests.push_back(row_of(trial.test));
  }
  KeepUsedRows(keys.size(), found);
  return found;
}

}  // namespace senone
