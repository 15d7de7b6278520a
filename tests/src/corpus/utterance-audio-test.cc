#include "src/corpus/utterance-audio.h"

#include <fmt/core.h>

#include "src/corpus/data-dir.h"
#include "src/io/read-bytes.h"
#include "tests/support/temp-dir.h"
#include "tests/support/test-audio.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class UtteranceAudio : public testing::Test {
 protected:
  /// Recordings `ramp` and `piped` last 2 s, and each sample holds its own index.
  Corpus WithSegments(const std::string& segments) const {
    std::vector<float> ramp(16000);
    for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<float>(i) / 32768;
    dir_.Write("ramp.wav", WavBytes(ramp, 8000));
    dir_.Write("empty.wav", WavBytes({}, 8000));
    dir_.Write("wav.scp", fmt::format("ramp {0}/ramp.wav\nempty {0}/empty.wav\nlost {0}/lost.wav\nfailing false |\n"
                                      "piped echo run >> {0}/runs; cat {0}/ramp.wav |\n",
                                      dir_.Path().string()));
    dir_.Write("segments", segments);
    return ReadDataDir(dir_.Path());
  }

  /// For each utterance, "first sample+count" or the reason that it failed.
  static std::vector<std::string> Visit(const Corpus& corpus, std::span<const size_t> utterances,
                                        double piece_seconds = 60) {
    std::vector<std::string> results(corpus.size());
    ForEachUtteranceAudio(
        corpus, {utterances.begin(), utterances.end()}, piece_seconds,
        [&](size_t i, const Audio& audio, PiecePlace) {
          results[i] += fmt::format("{}{:.0f}+{}", results[i].empty() ? "" : " ", audio.samples.at(0) * 32768,
                                    audio.samples.size());
        },
        [&](size_t i, const std::string& reason) { results[i] += reason; });
    return results;
  }

  static std::vector<std::string> VisitAll(const Corpus& corpus) { return Visit(corpus, AllUtterances(corpus)); }

  TempDir dir_;
};

TEST_F(UtteranceAudio, CutsSegmentsAndClipsASmallOvershoot) {
  EXPECT_THAT(VisitAll(WithSegments("a ramp 0.25 1\nb ramp 1.5 -1\nc ramp 1 2.5\nd ramp 0 -1\n")),
              ElementsAre("2000+6000", "12000+4000", "8000+8000", "0+16000"));
}

TEST_F(UtteranceAudio, CutsLongUtterancesIntoPiecesWithNoShortRemainder) {
  const Corpus corpus = WithSegments(
      "a ramp 0 -1\nb ramp 0.1 0.2\nc piped 0.25 1.45\nd ramp 0.5 1.25\ne ramp 1.9 2.3\nf ramp 1 9\n"
      "g ramp -1 1\nh ramp 1 0.5\n");
  EXPECT_THAT(
      Visit(corpus, AllUtterances(corpus), 0.5),
      ElementsAre("0+4000 4000+4000 8000+4000 12000+4000", "800+800", "2000+4000 6000+5600", "4000+6000", "15200+800",
                  HasSubstr("outside its 2 s"), HasSubstr("outside its 2 s"), HasSubstr("is empty")));
}

TEST_F(UtteranceAudio, RunsAPipeOnceAndVisitsOnlyWhatIsAsked) {
  const Corpus corpus = WithSegments("a piped 0 1\nb ramp 0 1\nc piped 1 2\nd piped 0 2\n");
  EXPECT_THAT(Visit(corpus, std::vector<size_t>{2, 1, 0}), ElementsAre("0+8000", "0+8000", "8000+8000", ""));
  EXPECT_EQ(ReadFile(dir_.Path() / "runs"), "run\n");
}

TEST_F(UtteranceAudio, GivesTheFileAndCauseOfBadRecordings) {
  EXPECT_THAT(VisitAll(WithSegments("a empty 0 1\nb lost 0 1\nc lost 1 2\nd failing 0 1\ne unlisted 0 1\n")),
              ElementsAre(HasSubstr("empty.wav: holds no samples"), HasSubstr("lost.wav: cannot open"),
                          HasSubstr("lost.wav: cannot open"), "command 'false': exited with status 1",
                          "recording 'unlisted' is not in wav.scp"));
}

TEST_F(UtteranceAudio, ABadSegmentLeavesItsNeighboursAlone) {
  EXPECT_THAT(VisitAll(WithSegments("a ramp 1 2.6\nb ramp 2.1 2.2\nc ramp -1 1\nd ramp 1 1\ne ramp 1 0\nf ramp 0 1\n")),
              ElementsAre(HasSubstr("ramp.wav: the segment from 1 to 2.6 s lies outside its 2 s"), HasSubstr("outside"),
                          HasSubstr("outside"), HasSubstr("is empty"), HasSubstr("is empty"), "0+8000"));
}

TEST_F(UtteranceAudio, RethrowsWhatACallbackThrows) {
  const Corpus corpus = WithSegments("a ramp 0 1\nb piped 0 1\n");
  const auto visit = [&] {
    ForEachUtteranceAudio(
        corpus, {0, 1}, 60, [](size_t, const Audio&, PiecePlace) { throw Error("from the callback"); },
        [](size_t, const std::string& reason) { ADD_FAILURE() << reason; });
  };
  EXPECT_THAT(visit, ThrowsError("from the callback"));
}

}  // namespace
}  // namespace senone
