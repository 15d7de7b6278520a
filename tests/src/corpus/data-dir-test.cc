#include "src/corpus/data-dir.h"

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using std::nullopt;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Optional;

class DataDir : public testing::Test {
 protected:
  Corpus Read() const { return ReadDataDir(dir_.Path()); }

  void ExpectRefused(const std::string& file, const std::string& contents, const std::string& message) const {
    dir_.Write(file, contents);
    EXPECT_THAT([this] { Read(); }, ThrowsError(message));
  }

  TempDir dir_;
};

TEST_F(DataDir, RecordingsAreUtterancesWithoutSegments) {
  dir_.Write("wav.scp", "b sox b.mp3 -t wav - | \r\na my talk.wav\r\nc c.wav");
  dir_.Write("text", "a HELLO THERE\nb\n");
  dir_.Write("utt2spk", "b ann\n");
  const Corpus corpus = Read();
  EXPECT_THAT(corpus.recordings.at(0).source, Optional(FieldsAre(AudioSource::Kind::kFile, "my talk.wav")));
  EXPECT_THAT(corpus.recordings.at(1).source, Optional(FieldsAre(AudioSource::Kind::kCommand, "sox b.mp3 -t wav -")));
  EXPECT_THAT(corpus.utterances,
              ElementsAre(FieldsAre("a", "a", "HELLO THERE", 0, 0, nullopt), FieldsAre("b", "ann", "", 1, 0, nullopt),
                          FieldsAre("c", "c", nullopt, 2, 0, nullopt)));
}

TEST_F(DataDir, SegmentsPointAtTheirRecordingsEvenMissingOnes) {
  dir_.Write("wav.scp", "r2 2.wav\nr3 3.wav\n");
  dir_.Write("segments", "c r2 0 1.5\na r3 2.25 -1\nb r1 0 1\n");
  const Corpus corpus = Read();
  EXPECT_THAT(corpus.utterances,
              ElementsAre(FieldsAre("a", "a", nullopt, 2, 2.25, nullopt), FieldsAre("b", "b", nullopt, 0, 0, 1),
                          FieldsAre("c", "c", nullopt, 1, 0, 1.5)));
  EXPECT_THAT(corpus.recordings.at(0), FieldsAre("r1", testing::Eq(nullopt)));
}

TEST_F(DataDir, WarnsOfTranscriptsWithoutAudio) {
  dir_.Write("wav.scp", "a a.wav\n");
  dir_.Write("text", "a A\nb B\nc C\n");
  testing::internal::CaptureStderr();
  EXPECT_EQ(Read().utterances.size(), 1);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::ContainsRegex("text:2: 'b' has no audio.*: 2"));
}

TEST_F(DataDir, NamesMalformedLines) {
  ExpectRefused("wav.scp", "a a.wav\nb |\n", "wav.scp:2: 'b' has no file or command");
  dir_.Write("wav.scp", "a a.wav\n");
  ExpectRefused("utt2spk", "a\n", "utt2spk:1: expected one speaker");
  ExpectRefused("segments", "u a 0\n", "segments:1: expected 'UTTERANCE RECORDING START END' but found 3");
  ExpectRefused("segments", "u a 0 1,5\n", "segments:1: '1,5' is not a time");
  ExpectRefused("segments", "u a nan 1\n", "segments:1: 'nan' is not a time");
}

TEST_F(DataDir, NamesWhatIsMissing) {
  EXPECT_THAT([this] { ReadDataDir(dir_.Path() / "absent"); }, ThrowsError("absent: no such data directory"));
  ExpectRefused("text", "a A\n", "wav.scp: cannot open");
  ExpectRefused("feats.scp", "a\n", "feats.scp:1: 'a' has no file");
  ExpectRefused("wav.scp", "\n", "holds no utterance");
}

}  // namespace
}  // namespace senone
