#include "src/corpus/corpus.h"

namespace senone {

std::vector<Utterance> WholeRecordings(const std::vector<Recording>& recordings) {
  std::vector<Utterance> utterances;
  utterances.reserve(recordings.size());
  for (size_t i = 0; i < recordings.size(); ++i) {
    utterances.push_back({.key = recordings[i].key, .speaker = recordings[i].key, .recording = i});
  }
  return utterances;
}

}  // namespace senone
