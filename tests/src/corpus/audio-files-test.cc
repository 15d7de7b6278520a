#include "src/corpus/audio-files.h"

#include <gmock/gmock.h>

namespace senone {
namespace {

using testing::Pair;

TEST(AudioFiles, KeysAreUniqueSortedSingleWords) {
  const std::vector<std::string> paths = {"z/my talk.wav", "x/a.wav", "y/a.flac", "a-2.wav", "a.mp3", "caf\xE9.wav"};
  const Corpus corpus = CorpusFromAudioFiles(paths);
  std::vector<std::pair<std::string, std::string>> files;
  files.reserve(corpus.size());
  for (const Utterance& utterance : corpus.Utterances()) {
    files.emplace_back(utterance.key, corpus.RecordingOf(utterance).source->location);
  }
  EXPECT_THAT(
      files, testing::ElementsAre(Pair("a", "x/a.wav"), Pair("a-2", "a-2.wav"), Pair("a-3", "y/a.flac"),
                                  Pair("a-4", "a.mp3"), Pair("caf_", "caf\xE9.wav"), Pair("my_talk", "z/my talk.wav")));
}

TEST(AudioFiles, APathIsNeverACommand) {
  const std::vector<std::string> paths = {"echo hello |"};
  const Corpus corpus = CorpusFromAudioFiles(paths);
  EXPECT_EQ(corpus.RecordingOf(corpus[0]).source->kind, AudioSource::Kind::kFile);
}

}  // namespace
}  // namespace senone
