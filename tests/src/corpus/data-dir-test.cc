#include "src/corpus/data-dir.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "src/corpus/read-corpus.h"
#include "tests/src/corpus/listing.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;

class DataDir : public testing::Test {
 protected:
  Corpus Read() const { return ReadCorpus(dir_.Path()); }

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
  EXPECT_THAT(Listing(Read()), ElementsAre("a by a: 'HELLO THERE' in my talk.wav",
                                           "b by ann: '' in command 'sox b.mp3 -t wav -'", "c by c: none in c.wav"));
}

TEST_F(DataDir, SegmentsPointAtTheirRecordingsEvenMissingOnes) {
  dir_.Write("wav.scp", "r2 2.wav\nr3 3.wav\n");
  dir_.Write("segments", "c r2 0 1.5\na r3 2.25 -1\nb r1 0 1\n");
  EXPECT_THAT(Listing(Read()), ElementsAre("a by a: none in 3.wav from 2.25", "b by b: none in unlisted r1 to 1",
                                           "c by c: none in 2.wav to 1.5"));
}

TEST_F(DataDir, WarnsOfTranscriptsWithoutAudio) {
  dir_.Write("wav.scp", "a a.wav\n");
  dir_.Write("text", "a A\nb B\nc C\n");
  testing::internal::CaptureStderr();
  EXPECT_EQ(Read().size(), 1);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::ContainsRegex("text:2: 'b' has no audio.*: 2"));
}

TEST_F(DataDir, ShuffledListsGiveTheSortedResult) {
  std::mt19937 random(1);
  std::vector<int> numbers(5000);
  std::iota(numbers.begin(), numbers.end(), 10000);
  const auto write = [&](const std::string& file, const std::function<std::string(int)>& line) {
    std::ranges::shuffle(numbers, random);
    std::string lines;
    for (const int n : numbers) lines += line(n) + "\n";
    dir_.Write(file, lines);
  };
  // One transcript is longer than a block of the pool.
  const auto words = [](int n) { return std::string(n == 12345 ? 3'000'000 : n % 700, 'A'); };
  write("wav.scp", [](int n) { return fmt::format("r{} f{}/{}.wav", n, n % 3, n); });
  write("segments", [](int n) { return fmt::format("u{0} r{0} 1 {0}", n); });
  write("text", [&](int n) { return fmt::format("u{} {}", n, words(n)); });
  write("utt2spk", [](int n) { return fmt::format("u{} s{}", n, n % 7); });
  std::vector<std::string> expected;
  for (int n = 10000; n < 15000; ++n)
    expected.push_back(fmt::format("u{0} by s{1}: '{2}' in f{3}/{0}.wav from 1 to {0}", n, n % 7, words(n), n % 3));
  const Corpus corpus = Read();
  EXPECT_TRUE(Listing(corpus) == expected);
  EXPECT_EQ(CountSpeakers(corpus.Utterances()), 7);
  EXPECT_EQ(corpus.Find("u10077"), 77);
  EXPECT_EQ(corpus.Find("u1"), std::nullopt);
}

TEST_F(DataDir, NamesDuplicateKeysInEachFile) {
  dir_.Write("wav.scp", "a a.wav\n\u00e9 b.wav\n");
  ExpectRefused("utt2spk", "a x\n\na y\n", "utt2spk:3: duplicate key 'a', first on line 1");
  ExpectRefused("text", "\u00e9 A\ne\u0301 B\n", "text:2: duplicate key '\u00e9', first on line 1");
  ExpectRefused("segments", "u a 0 1\nu a 1 2\n", "segments:2: duplicate key 'u', first on line 1");
  ExpectRefused("wav.scp", "a a.wav\nb b.wav\na c.wav\n", "wav.scp:3: duplicate key 'a', first on line 1");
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
  EXPECT_THAT([this] { ReadCorpus(dir_.Path() / "absent"); }, ThrowsError("absent: no such data directory"));
  ExpectRefused("text", "a A\n", "wav.scp: cannot open");
  ExpectRefused("feats.scp", "a\n", "feats.scp:1: 'a' has no file");
  ExpectRefused("wav.scp", "\n", "holds no utterance");
}

}  // namespace
}  // namespace senone
