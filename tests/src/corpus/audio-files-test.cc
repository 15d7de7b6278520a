#include "src/corpus/audio-files.h"

#include <gmock/gmock.h>

namespace senone {
namespace {

using testing::Pair;

TEST(AudioFiles, KeysAreUniqueSortedSingleWords) {
  const std::vector<std::string> paths = {"z/my talk.wav", "x/a.wav", "y/a.flac", "a-2.wav", "a.mp3", "caf\xE9.wav"};
  const Corpus corpus = CorpusFromAudioFiles(paths);
  std::vector<std::pair<std::string, std::string>> files;
  files.reserve(corpus.utterances.size());
  for (const Utterance& utterance : corpus.utterances) {
    files.emplace_back(utterance.key, corpus.recordings.at(utterance.recording).source->location);
  }
  EXPECT_THAT(
      files, testing::ElementsAre(Pair("a", "x/a.wav"), Pair("a-2", "a-2.wav"), Pair("a-3", "y/a.flac"),
                                  Pair("a-4", "a.mp3"), Pair("caf_", "caf\xE9.wav"), Pair("my_talk", "z/my talk.wav")));
}

TEST(AudioFiles, APathIsNeverACommand) {
  const std::vector<std::string> paths = {"echo hello |"};
  EXPECT_EQ(CorpusFromAudioFiles(paths).recordings.at(0).source->kind, AudioSource::Kind::kFile);
}

}  // namespace
}  // namespace senone
