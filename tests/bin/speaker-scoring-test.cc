#include <gmock/gmock.h>

#include "tests/bin/program-runner.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

class SpeakerScoring : public testing::Test, public ProgramRunner {
 protected:
  void SetUp() override {
    dir_.Write("x.ark",
               "a-1 [ 4 0 0 ]\na-2 [ 4 3 0 ]\na-3 [ 5 1 1 ]\nb-1 [ 0 0 2 ]\nb-2 [ 0 3 4 ]\nc-1 [ -3 -4 0 ]\nc-2 [ -4 "
               "-3 -1 ]\n");
    dir_.Write("data/utt2spk", "a-1 a\na-2 a\na-3 a\nb-1 b\nb-2 b\nc-1 c\nc-2 c\n");
    dir_.Write("trials", "a-1 a-2 target\na-1 c-1 nontarget\nb-1 b-2 target\n");
  }

  Outcome OnCpu(const std::string& arguments) const { return Senone(arguments + " --device cpu"); }
  static auto FailsWith(const std::string& message) { return FieldsAre(1, "", HasSubstr(message)); }
};

TEST_F(SpeakerScoring, GoesFromEmbeddingsToAnErrorRate) {
  EXPECT_THAT(OnCpu("verify ark:x.ark trials"), FieldsAre(0, "a-1 a-2 0.8\na-1 c-1 -0.6\nb-1 b-2 0.8\n", testing::_));
  EXPECT_THAT(OnCpu("plda ark:- data plda --transform-out lda.mat <x.ark"),
              FieldsAre(0, "", HasSubstr("LDA:          2 dimensions")));
  EXPECT_THAT(Contents("lda.mat"), HasSubstr("BDM "));
  EXPECT_THAT(OnCpu("verify ark:x.ark trials --plda plda --cohort ark:x.ark --profile >scores"),
              FieldsAre(0, "", HasSubstr("DotChosenRows")));
  EXPECT_THAT(Senone("eer trials - --det det.svg <scores"), FieldsAre(0, "%EER 0.00 minDCF 0.000\n", ""));
  EXPECT_THAT(Contents("det.svg"), AllOf(StartsWith("<svg"), HasSubstr("EER 0.00%")));
}

TEST_F(SpeakerScoring, VoxCelebsPathsFindKaldisKeys) {
  dir_.Write("vox", "1 a/1.wav a/2.wav\n0 a/1.wav c/1.wav\n");
  dir_.Write("scores", "a-1 c-1 0\na-1 a-2 1\n");
  EXPECT_EQ(OnCpu("verify ark:x.ark vox").out, "a/1.wav a/2.wav 0.8\na/1.wav c/1.wav -0.6\n");
  EXPECT_EQ(Senone("eer vox scores").out, "%EER 0.00 minDCF 0.000\n");
}

TEST_F(SpeakerScoring, PldaCountsUnmatchedKeys) {
  dir_.Write("some", "a-1 a\na-2 a\nb-1 b\nb-2 b\nz-1 z\n");
  EXPECT_THAT(OnCpu("plda ark:x.ark some plda"),
              FieldsAre(0, "",
                        AllOf(HasSubstr("some: 'z-1' has no embedding; keys skipped for this reason: 1"),
                              HasSubstr("x.ark: 'a-3' has no speaker; keys skipped for this reason: 3"))));
}

TEST_F(SpeakerScoring, PldaRefusesWhatItCannotLearnFrom) {
  for (const auto& [utt2spk, message] : {std::pair{"a-1 a\nb-1 b\n", "each of the 2 speakers has one embedding"},
                                         {"a-1 a\na-2 a\n", "at least two speakers"},
                                         {"z-1 z\n", "x.ark and bad share no key"},
                                         {"", "bad: holds no utterance"},
                                         {"a a-1 a-2\n", "bad:1: expected one speaker"}}) {
    dir_.Write("bad", utt2spk);
    EXPECT_THAT(OnCpu("plda ark:x.ark bad plda"), FailsWith(message));
  }
  dir_.Write("same.ark", "a-1 [ 1 ]\na-2 [ 1 ]\nb-1 [ 1 ]\n");
  EXPECT_THAT(OnCpu("plda ark:same.ark data plda"), FailsWith("all 3 embeddings are the same"));
  EXPECT_THAT(OnCpu("plda ark:x.ark data plda --lda-dim 4"), FailsWith("cannot keep 4 of 3"));
  EXPECT_THAT(OnCpu("plda x.ark data plda"), FailsWith("write 'ark:x.ark'"));
  EXPECT_FALSE(Exists("plda"));
}

TEST_F(SpeakerScoring, VerifyNamesWhatDoesNotFit) {
  dir_.Write("unknown", "a-1 a-2\n\na-1 z-9\n");
  dir_.Write("short.ark", "a-1 [ 0 0 ]\na-2 [ 1 2 ]\nb-1 [ 1 0 ]\nb-2 [ 1 1 ]\nc-1 [ 2 1 ]\n");
  dir_.Write("twins.ark", "p [ 1 2 3 ]\nq [ 1 2 3 ]\n");
  dir_.Write("spk2utt", "a-1 a-1\nb-1 b-1 b-7\n");
  dir_.Write("kaldi", "<Plda> [ 0 ] [ 1 ] [ 1 ] </Plda>");
  OnCpu("plda ark:x.ark data plda");
  for (const auto& [arguments, message] :
       {std::pair{"ark:x.ark unknown", "unknown:3: 'z-9' is not in x.ark"},
        {"ark:short.ark trials", "'a-1' is all zeros"},
        {"ark:short.ark trials --plda plda", "plda: the centring takes 3 values but gets 2 from short.ark"},
        {"ark:x.ark trials --plda kaldi", "need their --mean and --transform"},
        {"ark:x.ark trials --plda plda --mean mean.vec", "holds its own centring"},
        {"ark:x.ark trials --plda x.ark", "not a PLDA file"},
        {"ark:x.ark trials --cohort ark:short.ark", "have 2 values but those in x.ark have 3"},
        {"ark:x.ark trials --cohort ark:twins.ark", "its 2 best scores for 'a-1' are equal"},
        {"ark:x.ark trials --enroll spk2utt", "spk2utt:2: 'b-7' is not in x.ark"},
        {"ark:x.ark trials --enroll /dev/null", "trials:1: 'a-1' is not a speaker"},
        {"ark:x.ark trials >/dev/full", "standard output: cannot write"}}) {
    EXPECT_THAT(OnCpu(std::string("verify ") + arguments), FailsWith(message));
  }
}

TEST_F(SpeakerScoring, EerMatchesScoresByTheirKeys) {
  dir_.Write("scores", "b-1 b-2 3\nx y nan\na-1 c-1 2\na-1 a-2 1\nb-1 b-2 3\n");
  EXPECT_THAT(Senone("eer trials scores"),
              FieldsAre(0, "%EER 50.00 minDCF 0.500\n", HasSubstr("scores:2: 'x y' is not a trial")));
  EXPECT_EQ(Senone("eer trials scores --p-target 0.5 --c-miss 3 --c-fa 2").out, "%EER 50.00 minDCF 0.750\n");
}

TEST_F(SpeakerScoring, EerRefusesIncompleteInput) {
  for (const auto& [trials, scores, message] :
       {std::tuple{"1 a b\n0 a c\n", "a b 1\nc a 0\n", "trials:2: 'a c' has no score in scores"},
        {"1 a b\n0 a c\n", "a b 1\na c -inf\n", "scores:2: 'a c' has the score -inf"},
        {"1 a b\n0 a c\n", "a b 1\na c 0\na b 2\n", "scores:3: 'a b' has the score 2, but 1 on line 1"},
        {"0 a b\n", "a b 1\n", "none of its 1 trials is a target"},
        {"1 a b\n", "a b 1\n", "is a non-target"},
        {"a b\n", "a b 1\n", "trials:1: 'a b' has no label"}}) {
    dir_.Write("trials", trials);
    dir_.Write("scores", scores);
    EXPECT_THAT(Senone("eer trials scores"), FailsWith(message));
  }
}

TEST_F(SpeakerScoring, WrongUsageExitsWith2) {
  for (const char* arguments :
       {"plda a b c --iterations 0", "plda a b c --lda-dim -1", "plda a b c --transform-out c",
        "verify a b --cohort-top 9", "verify a b --mean m", "eer - -", "eer a b --p-target 1", "eer a b --c-fa 0"}) {
    EXPECT_EQ(Senone(arguments).status, 2) << arguments;
  }
}

}  // namespace
}  // namespace senone
