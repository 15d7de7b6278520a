#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "src/tables/table-reader.h"
#include "tests/bin/program-runner.h"
#include "tests/support/external-files.h"
#include "tests/support/test-audio.h"

namespace senone {
namespace {

class FeatureTools : public testing::Test, protected ProgramRunner {
 protected:
  using Table = std::vector<std::pair<std::string, HostMatrix<float>>>;

  void SetUp() override {
    dir_.Write("a.wav", NoisyTone(9000, 16000));
    dir_.Write("b.wav", NoisyTone(700, 16000));
    dir_.Write("c.wav", NoisyTone(90, 16000));
    dir_.Write("wav.scp", "a a.wav\nb cat b.wav |\nc c.wav\n");
  }

  /// The noise is 70 dB below the tone, so that the transform's rounding shows.
  std::string NoisyTone(size_t size, int rate, float noise = 1e-4F) {
    std::vector<float> samples = Tone(1234, rate, size);
    for (float& sample : samples) sample += std::normal_distribution<float>(0.01F, noise)(random_);
    return WavBytes(samples, rate);
  }

  Table ReadTable(const std::string& file) const {
    Table table;
    TableReader reader("ark:" + (dir_.Path() / file).string());
    for (HostMatrix<float> x; reader.Next(x);) table.emplace_back(reader.Key(), x);
    return table;
  }

  std::vector<std::string> Keys(const std::string& file) const {
    std::vector<std::string> keys;
    for (const auto& [key, x] : ReadTable(file)) keys.push_back(key);
    return keys;
  }

  void Expect(const std::string& arguments, int status, const std::string& message) const {
    EXPECT_THAT(Senone(arguments), testing::FieldsAre(status, "", testing::HasSubstr(message))) << arguments;
  }

  std::mt19937 random_{1};
};

class FeatureToolsAndKaldi : public FeatureTools {
 protected:
  void SetUp() override {
    if (!FindKaldiProgram("compute-mfcc-feats")) GTEST_SKIP() << "KALDI_BIN is not set";
    FeatureTools::SetUp();
  }

  void Kaldi(const std::string& command) const {
    ReadCommandOutput(
        fmt::format("cd '{}' && PATH=$KALDI_BIN:$PATH && {{ {}; }} 2>log", dir_.Path().string(), command));
  }

  /// Values above 100, which only features without a log have, get a tolerance in proportion.
  void ExpectSameTables(const std::string& ours, const std::string& theirs) const {
    ASSERT_EQ(Keys(ours), Keys(theirs));
    const Table expected = ReadTable(theirs);
    for (size_t i = 0; const auto& [key, x] : ReadTable(ours)) {
      const HostMatrix<float>& y = expected[i++].second;
      ASSERT_EQ(std::pair(x.rows, x.cols), std::pair(y.rows, y.cols)) << key;
      for (size_t j = 0; j < x.values.size(); ++j) {
        ASSERT_NEAR(x.values[j], y.values[j], 1e-3 * std::max(1.0F, std::abs(y.values[j]) / 100)) << key << " " << j;
      }
    }
  }

  void ExpectSameFeatures(const std::string& command, const std::string& environment = "") const {
    SCOPED_TRACE(command);
    Kaldi(command + " ark:theirs");
    const Outcome outcome = Senone(command + " ark:ours", environment);
    ASSERT_EQ(outcome.status, 0) << outcome;
    ExpectSameTables("ours", "theirs");
  }

  std::string Pick(const std::string& option, const std::vector<std::string>& values = {"true", "false"}) {
    return fmt::format(" {}={}", option, values[random_() % values.size()]);
  }
};

TEST_F(FeatureToolsAndKaldi, AgreeOnRandomOptions) {
  for (int trial = 0; trial < 48; ++trial) {
    const bool cepstra = trial % 2 == 0;
    std::string command = cepstra ? "compute-mfcc-feats --dither=0" : "compute-fbank-feats --dither=0";
    command += cepstra ? Pick("--num-ceps", {"1", "13", "20"}) : Pick("--use-power");
    command += cepstra ? Pick("--cepstral-lifter", {"0", "22", "7.5"}) : Pick("--use-log-fbank", {"t", "t", "f"});
    for (const char* flag : {"--snip-edges", "--remove-dc-offset", "--use-energy", "--raw-energy", "--htk-compat"}) {
      command += Pick(flag);
    }
    command += Pick("--window-type", {"povey", "hanning", "hamming", "sine", "rectangular", "blackman"});
    command += Pick("--blackman-coeff", {"0.42", "0.4"});
    command += Pick("--frame-length", {"16", "25", "32", "40.1"});
    command += Pick("--frame-shift", {"3", "10", "12.5", "50"});
    command += Pick("--preemphasis-coefficient", {"0", "0.97", "1"});
    command += Pick("--num-mel-bins", {"20", "23", "40"});
    command += Pick("--low-freq", {"0", "20", "64"});
    command += Pick("--high-freq", {"0", "-400", "7800"});
    command += Pick("--vtln-warp", {"1", "1", "0.88", "1.1"});
    command += Pick("--vtln-low", {"100", "300"});
    command += Pick("--vtln-high", {"-500", "6000"});
    command += Pick("--energy-floor", {"0", "1e10"});
    ExpectSameFeatures(command + " scp:wav.scp", Pick("SENONE_CPU_ISA", {"baseline", "avx2", "any"}));
  }
}

// Here the two round differently, so the audio has no very quiet bins.
TEST_F(FeatureToolsAndKaldi, AgreeWithoutPaddingAndAfterResampling) {
  dir_.Write("a.wav", NoisyTone(9000, 16000, 0.1F));
  dir_.Write("b.wav", NoisyTone(8999, 44100, 0.1F));
  dir_.Write("c.wav", NoisyTone(3001, 8000, 0.1F));
  const std::string common = "--dither=0 --allow-downsample --allow-upsample --high-freq=3800";
  ExpectSameFeatures(fmt::format("compute-mfcc-feats {} --sample-frequency=8000 --subtract-mean scp:wav.scp", common));
  for (const char* sizes : {"--frame-length=25", "--sample-frequency=11025 --frame-length=20"}) {
    ExpectSameFeatures(
        fmt::format("compute-fbank-feats {} {} --round-to-power-of-two=false scp:wav.scp", common, sizes));
  }
}

TEST_F(FeatureToolsAndKaldi, AgreeOnSegmentsChannelsAndWarps) {
  std::string stereo = NoisyTone(8000, 32000);
  stereo.replace(22, 6, "\2\0\x80\x3e\0\0", 6).replace(32, 1, "\4");
  dir_.Write("stereo.scp", "s " + dir_.Write("s.wav", stereo).string());
  ExpectSameFeatures("compute-fbank-feats --dither=0 --channel=1 scp:stereo.scp");
  ExpectSameFeatures("compute-fbank-feats --dither=0 'ark:\"$KALDI_BIN/wav-copy\" scp:stereo.scp ark:- |'");

  dir_.Write("segments", "u a 0 0.2\nv a 0.2 0.5\nw a 0.1 0.4\n");
  dir_.Write("utt2spk", "u x\nv y\nw z\n");
  dir_.Write("warps", "x 0.9\nz 1.2\n");
  Kaldi("extract-segments scp:wav.scp segments ark,scp:cut.ark,cut.scp");
  for (const std::string table : {"ark:cut.ark", "scp:cut.scp"}) {
    ExpectSameFeatures("compute-mfcc-feats --dither=0 --vtln-map=ark:warps --utt2spk=ark:utt2spk " + table);
    EXPECT_THAT(Keys("ours"), testing::ElementsAre("u", "w"));
  }
}

TEST_F(FeatureToolsAndKaldi, KaldiReadsEveryForm) {
  Kaldi("compute-mfcc-feats --dither=0 --output-format=htk scp:wav.scp ark:theirs.htk");
  Expect("compute-mfcc-feats --dither=0 --output-format=htk scp:wav.scp ark:ours.htk", 0, "Done 3 out of 3");
  EXPECT_EQ(Contents("ours.htk").substr(0, 14), Contents("theirs.htk").substr(0, 14));
  Kaldi("copy-feats --htk-in ark:ours.htk ark:plain");
  ExpectSameTables("plain", "theirs.htk");
  for (const char* copy : {"--htk-in ark:theirs.htk ark,t,scp:x,x.scp", "--compress ark:plain ark,scp:x,x.scp"}) {
    Expect(fmt::format("copy-feats {}", copy), 0, "Copied 3");
    Kaldi("copy-feats scp:x.scp ark:again");
    ExpectSameTables("x", "again");
  }
}

TEST_F(FeatureTools, DitherHasItsDeviationAndDependsOnlyOnTheKey) {
  dir_.Write("silence.wav", WavBytes(std::vector<float>(16000), 16000));
  dir_.Write("wav.scp", "a silence.wav\nb silence.wav\n");
  const std::string command = "compute-mfcc-feats --dither=3 --remove-dc-offset=false ";
  Senone(command + "scp:wav.scp ark:both", "OMP_NUM_THREADS=3");
  Senone(command + "'scp:tail -n 1 wav.scp |' ark:last", "OMP_NUM_THREADS=1");
  const Table both = ReadTable("both");
  EXPECT_EQ(both.at(1).second.values, ReadTable("last").at(0).second.values);
  EXPECT_NE(both[0].second.values, both[1].second.values);
  const HostMatrix<float>& x = both[0].second;
  std::vector<float> energies;
  for (int64_t row = 0; row < x.rows; ++row) energies.push_back(std::exp(x.values[row * x.cols]));
  EXPECT_NEAR(std::reduce(energies.begin(), energies.end()) / x.rows / 400, 9, 0.3);
  EXPECT_EQ(std::set(energies.begin(), energies.end()).size(), energies.size());
}

TEST_F(FeatureTools, WriteDurationsAndLengths) {
  Expect("compute-fbank-feats --write-utt2dur=ark,t:durations scp:wav.scp ark:x", 0, ")  Done 3 out of 3 utterances.");
  EXPECT_EQ(Contents("durations"), "a 0.5625 \nb 0.04375 \nc 0.005625 \n");
  Expect("copy-feats --write-num-frames=ark,t:lengths ark:x ark,scp:y,y.scp", 0, "Copied 3 feature matrices.");
  EXPECT_EQ(Contents("lengths"), "a 54 \nb 2 \nc 0 \n");
}

TEST_F(FeatureTools, UnfitUtterancesAreLeftOutWithTheReason) {
  Expect("compute-fbank-feats --min-duration=0.1 scp:wav.scp ark:x", 0,
         "'b': it lasts 0.04375 s but --min-duration is 0.1");
  EXPECT_THAT(Keys("x"), testing::ElementsAre("a"));
  Expect("compute-fbank-feats --sample-frequency=8000 scp:wav.scp ark:x", 1, "16000 Hz but --sample-frequency is 8000");
  Expect("compute-fbank-feats --channel=1 scp:wav.scp ark:x", 1, "Done 0 out of 3");
  dir_.Write("b.wav", "fLaC, not a WAV file");
  Expect("compute-fbank-feats scp,p:wav.scp ark:x", 0, "key 'b'");
  EXPECT_THAT(Keys("x"), testing::ElementsAre("a", "c"));
}

TEST_F(FeatureTools, AHeaderFromAPipeNeedsNoSize) {
  Senone("compute-fbank-feats scp:wav.scp ark:sized");
  dir_.Write("b.wav", Contents("b.wav").replace(40, 4, "\xff\xff\xff\xff").insert(36, "LIST\3\0\0\0abc\0", 12));
  Senone("compute-fbank-feats scp:wav.scp ark:streamed");
  EXPECT_EQ(Keys("streamed").size(), 3);
  EXPECT_TRUE(Contents("streamed") == Contents("sized"));
}

TEST_F(FeatureTools, FailuresLeaveTheEarlierFile) {
  dir_.Write("x", "earlier");
  dir_.Write("cut.ark", "a " + Contents("a.wav") + "b " + Contents("b.wav").substr(0, 1044));
  Expect("compute-mfcc-feats ark:cut.ark ark:x", 255, "cut.ark: key 'b': the input ends after 500 of the 700 samples");
  Expect("compute-mfcc-feats 'scp:echo k absent.wav |' ark:x", 255, "key 'k' in 'absent.wav'");
  Expect("compute-mfcc-feats --num-ceps=24 scp:wav.scp ark:x", 255, "cepstra is 24 but must be from 1 to 23");
  Expect("compute-mfcc-feats --window-type=kaiser scp:wav.scp ark:x", 255, "'kaiser'");
  Expect("copy-feats --sphinx-in scp:wav.scp ark:x", 255, "--sphinx-in");
  Expect("compute-mfcc-feats '--write-utt2dur=ark:| cat >/dev/null; exit 3' scp:wav.scp ark:x", 255, "status 3");
  Expect("compute-mfcc-feats --write-utt2dur=ark:/dev/full scp:wav.scp ark:x", 255, "No space left");
  EXPECT_EQ(Contents("x"), "earlier");
  Expect("compute-mfcc-feats scp:wav.scp ark:/dev/full", 255, "No space left");
}

}  // namespace
}  // namespace senone
