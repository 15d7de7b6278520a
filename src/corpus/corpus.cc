#include "src/corpus/corpus.h"

#include <numeric>

#include "src/io/text.h"

namespace senone {

std::string UtteranceKeyOf(const std::string& table_key) {
  return IsUtf8Text(table_key) ? ComposeAccents(table_key) : table_key;
}

std::vector<size_t> AllUtterances(const Corpus& corpus) {
  std::vector<size_t> all(corpus.utterances.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<Utterance> WholeRecordings(const std::vector<Recording>& recordings) {
  std::vector<Utterance> utterances;
  utterances.reserve(recordings.size());
  for (size_t i = 0; i < recordings.size(); ++i) {
    utterances.push_back({.key = recordings[i].key, .speaker = recordings[i].key, .recording = i});
  }
  return utterances;
}

}  // namespace senone
