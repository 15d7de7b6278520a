// Training speaker models and embedding, on voices that are buzzes of different pitches.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "tests/bin/program-runner.h"
#include "tests/support/device-test.h"
#include "tests/support/test-audio.h"

namespace senone {
namespace {

using testing::_;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

class SpeakerModel : public DeviceTest, public ProgramRunner {
 protected:
  using Vectors = std::map<std::string, std::vector<double>>;
  static constexpr int kVoiceRate = 16000;

  /// Syllables of random length and level, between pauses.
  std::vector<float> Voice(double pitch, double seconds) {
    std::vector<float> samples;
    while (static_cast<double>(samples.size()) < seconds * kVoiceRate) {
      const double step = pitch * std::uniform_real_distribution(0.99, 1.01)(random_) / kVoiceRate;
      const double level = std::uniform_real_distribution(0.05, 0.3)(random_);
      for (size_t i = 1600 + random_() % 1600; i > 0; --i)
        samples.push_back(static_cast<float>(level * (std::fmod(step * static_cast<double>(i), 1) - 0.5)));
      for (int i = 0; i < 1600; ++i) samples.push_back(static_cast<float>(random_() % 9) / 32768);
    }
    samples.resize(static_cast<size_t>(seconds * kVoiceRate));
    return samples;
  }

  /// Just loud enough to be taken for speech by itself.
  std::vector<float> Hiss(int seconds) {
    std::vector<float> samples(size_t{kVoiceRate} * seconds);
    for (float& sample : samples) sample = static_cast<float>(random_() % 56) / 32768;
    return samples;
  }

  void AddUtterance(const std::string& folder, const std::string& key, const std::string& speaker,
                    const std::vector<float>& samples) {
    dir_.Write(fmt::format("{}/{}.wav", folder, key), WavBytes(samples, kVoiceRate));
    std::ofstream(dir_.Path() / folder / "wav.scp", std::ios::app) << fmt::format("{1} {0}/{1}.wav\n", folder, key);
    std::ofstream(dir_.Path() / folder / "utt2spk", std::ios::app) << fmt::format("{} {}\n", key, speaker);
  }

  /// Keys are "PITCH-N".
  void AddSpeakers(const std::string& folder, const std::vector<int>& pitches, int utterances) {
    for (const int pitch : pitches) {
      for (int i = 0; i < utterances; ++i)
        AddUtterance(folder, fmt::format("{}-{}", pitch, i), std::to_string(pitch), Voice(pitch, 0.6 + 0.2 * i));
    }
  }

  Outcome OnDevice(const std::string& arguments) const {
    return Senone(fmt::format("{} --device {}", arguments, GetParam().device));
  }

  /// Its first layer needs 9 frames.
  Outcome Train(const std::string& options, const std::string& data = "train") {
    dir_.Write("net.toml", R"(layers = [
        {type="tdnn", dim=32, width=3, dilation=4, padding="none", activation="relu", batch_norm=true},
        {type="res2", groups=4}, {type="squeeze-excitation", bottleneck=8}, {type="attentive-pooling", bottleneck=8},
        {type="affine", dim=12, batch_norm=true, name="embedding"}, {type="affine", dim=16}])");
    return OnDevice(fmt::format("train {} exp --task speaker --model net.toml --chunk-seconds 0.5 {}", data, options));
  }

  void TrainBriefly() {
    AddSpeakers("train", {100, 200}, 3);
    ASSERT_THAT(Train("--epochs 3"), FieldsAre(0, "", _));
  }

  Vectors Embed(const std::string& data) const {
    const Outcome outcome = OnDevice(fmt::format("embed exp {} ark,t:-", data));
    EXPECT_EQ(outcome.status, 0) << outcome;
    Vectors vectors;
    std::istringstream lines(outcome.out);
    for (std::string key, word; lines >> key >> word;) {
      while (lines >> word && word != "]") vectors[key].push_back(std::stod(word));
    }
    return vectors;
  }

  static auto IsCloseTo(const std::vector<double>& expected) {
    const bool in_float = GetParam().device == std::string("cpu") && !Device::Cpu().properties().has_bf16_products;
    return AllOf(testing::SizeIs(12), testing::Pointwise(testing::DoubleNear(in_float ? 1e-3 : 0.05), expected));
  }

 private:
  std::mt19937 random_;
};
INSTANTIATE_TEST_SUITE_P(, SpeakerModel, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(SpeakerModel, LearnsToTellNewSpeakersApart) {
  AddSpeakers("train", {90, 110, 135, 165, 200, 245, 300}, 6);
  AddSpeakers("test", {100, 150, 270}, 2);
  dir_.Write("trials",
             "100-0 100-1 target\n150-0 150-1 target\n270-0 270-1 target\n"
             "100-0 150-1 nontarget\n150-0 270-1 nontarget\n270-0 100-1 nontarget\n");
  for (const std::string loss : {"aam", "softmax"}) {
    const Outcome trained = Train("--epochs 30 --batch-seconds 12 --speed-change 0.1 --valid test --loss " + loss);
    ASSERT_THAT(trained, FieldsAre(0, "", AllOf(HasSubstr("21, one for each speaker"), HasSubstr("valid EER 0.00%"))));
    const auto loss_at = [&](const char* epoch) {
      return std::stod(trained.err.substr(trained.err.find("loss", trained.err.find(epoch)) + 4));
    };
    EXPECT_LT(loss_at("epoch 30/30"), 0.6 * loss_at("epoch 2/30"));
    dir_.Write("scores", OnDevice("verify exp test trials").out);
    EXPECT_THAT(Senone("eer trials scores"), FieldsAre(0, HasSubstr("%EER 0.00"), _));
  }

  ASSERT_EQ(OnDevice("embed exp train ark:train.ark").status, 0);
  ASSERT_EQ(OnDevice("embed exp test ark,scp:test.ark,test.scp").status, 0);
  ASSERT_EQ(OnDevice("plda ark:train.ark train/utt2spk plda").status, 0);
  const Outcome stored = OnDevice("verify scp:test.scp trials --plda plda");
  EXPECT_THAT(stored.out, testing::StartsWith("100-0 100-1 "));
  EXPECT_THAT(OnDevice("verify exp test trials --plda plda"), FieldsAre(0, stored.out, _));
}

TEST_P(SpeakerModel, IsFineTunedOnNewSpeakers) {
  TrainBriefly();
  AddSpeakers("more", {120, 160, 240}, 2);
  const Vectors before = Embed("more");
  const std::string tune = "train more exp --init exp --chunk-seconds 0.5 --speed-change 0 --epochs 2 --valid more ";
  ASSERT_THAT(OnDevice(tune + "--freeze 5"), FieldsAre(0, "", HasSubstr("3, one for each speaker")));
  EXPECT_THAT(Contents("exp/report.html"), AllOf(HasSubstr("Validation EER"), HasSubstr("with its speaker 120")));
  EXPECT_THAT(Embed("more").at("120-0"), IsCloseTo(before.at("120-0")));
  ASSERT_EQ(OnDevice(tune + "--learning-rate 0.1").status, 0);
  EXPECT_THAT(Embed("more").at("120-0"), Not(IsCloseTo(before.at("120-0"))));
  EXPECT_THAT(OnDevice("train more exp --init exp --task asr"), FieldsAre(1, "", HasSubstr("it is a speaker model")));
}

TEST_P(SpeakerModel, TrainsEachPresetWithItsDefaults) {
  AddSpeakers("train", {100, 200}, 2);
  for (const auto& [option, dim] : {std::pair{"", 192}, {"--model ecapa", 192}, {"--model xvector", 512}}) {
    ASSERT_THAT(OnDevice(fmt::format("train train exp --task speaker --epochs 1 {}", option)),
                FieldsAre(0, "", AllOf(HasSubstr("angular margin of 0.05"), HasSubstr("where there is speech"))));
    EXPECT_THAT(Embed("train/100-0.wav").at("100-0"), testing::SizeIs(dim));
  }
}

TEST_P(SpeakerModel, GivesAnEmbeddingThatIsFiniteAndTheSameInAnyBatch) {
  TrainBriefly();
  AddSpeakers("test", {120}, 4);
  AddUtterance("test", "one-frame", "s", Voice(100, 0.01));
  AddUtterance("test", "silence", "s", std::vector<float>(kVoiceRate));
  AddUtterance("test", "constant", "s", std::vector<float>(kVoiceRate, 0.5F));
  const Vectors together = Embed("test");
  ASSERT_EQ(together.size(), 7);
  for (const auto& [key, embedding] : together) EXPECT_THAT(Embed("test/" + key + ".wav")[key], IsCloseTo(embedding));
  EXPECT_THAT(OnDevice("embed exp test/silence.wav ark:a.ark").err, HasSubstr("silence: no speech"));
}

TEST_P(SpeakerModel, AveragesALongRecordingsPiecesInBoundedMemory) {
  TrainBriefly();
  // Minutes of faint hiss count for nothing, so every piece that counts is this one.
  const std::string minute = WavBytes(Voice(130, 60), kVoiceRate);
  dir_.Write("minute.wav", minute);
  const size_t header = minute.size() - size_t{120} * kVoiceRate;
  std::ofstream hour(dir_.Path() / "hour.wav");
  hour << std::string(minute, 0, header).replace(4, 4, 4, '\xff').replace(header - 4, 4, 4, '\xff');
  const std::string hiss = WavBytes(Hiss(60), kVoiceRate);
  for (int i = 0; i < 60; ++i) hour << (i % 3 == 0 ? hiss : minute).substr(header);
  hour.close();

  const auto peak_megabytes = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss / 1024;
  };
  const std::vector<double> expected = Embed("minute.wav")["minute"];
  const int64_t before = peak_megabytes();
  EXPECT_THAT(Embed("hour.wav")["hour"], IsCloseTo(expected));
  dir_.Write("piped/wav.scp", "hour cat hour.wav |\n");
  EXPECT_THAT(Embed("piped")["hour"], IsCloseTo(expected));
  // The file alone is 115 MB, and its samples twice that.
  EXPECT_LT(peak_megabytes() - before, 100);
}

TEST_P(SpeakerModel, RepeatsForASeedWithNoiseAndReverberation) {
  AddSpeakers("train", {100, 200}, 3);
  dir_.Write("noise/hum.wav", WavBytes(Tone(50, 8000, 4000), 8000));
  dir_.Write("rooms/echo.wav", WavBytes(std::vector<float>{0, 0.5F, 0, 0, 0.2F}, kVoiceRate));
  const std::string options = "--epochs 2 --noise noise --reverb rooms";
  EXPECT_THAT(Train(options), FieldsAre(0, "", HasSubstr("2 copies with 1 impulse responses and 1 noises")));
  ASSERT_EQ(Train(options + " --restart").status, 0);
  ASSERT_EQ(Train(options + " --min-snr 0").status, 0);
  EXPECT_TRUE(Contents("exp/model-earlier-1.safetensors") == Contents("exp/model-earlier-2.safetensors"));
  EXPECT_FALSE(Contents("exp/model-earlier-2.safetensors") == Contents("exp/model.safetensors"));
  EXPECT_THAT(Train("--noise nowhere"), FieldsAre(1, "", HasSubstr("nowhere: no such folder")));
}

TEST_P(SpeakerModel, UsesShortAndLongUtterancesAndSkipsSilentOnes) {
  AddSpeakers("train", {100, 200}, 9);
  AddUtterance("train", "short", "100", Voice(100, 0.03));
  std::vector<float> ends_in_hiss = Voice(200, 120);
  std::ranges::copy(Hiss(60), std::back_inserter(ends_in_hiss));
  AddUtterance("train", "long", "200", ends_in_hiss);
  AddUtterance("train", "silent", "200", std::vector<float>(kVoiceRate));
  AddUtterance("train", "nobody", "nobody", Voice(200, 1));
  EXPECT_THAT(Train("--epochs 1 --valid-share 0"),
              FieldsAre(0, "",
                        AllOf(HasSubstr("skipped silent: no speech"), HasSubstr("skipped nobody: it has no speaker"),
                              HasSubstr("skipped 2 of 22"), HasSubstr("20 utterances, 2 speakers, 2:25"))));
}

TEST_P(SpeakerModel, CanBeTuned) {
  TrainBriefly();
  EXPECT_THAT(OnDevice("tune exp net.toml --batch-seconds 30 --seconds 0.01 --out tuning.json"), FieldsAre(0, _, _));
  EXPECT_THAT(Contents("tuning.json"), HasSubstr("AttentivePooling"));
}

TEST_P(SpeakerModel, SaysWhatIsWrong) {
  AddSpeakers("lonely", {100}, 3);
  AddSpeakers("singles", {100, 200, 300}, 1);
  EXPECT_THAT(Train("", "lonely"), FieldsAre(1, "", HasSubstr("lonely/utt2spk: it names one speaker")));
  EXPECT_THAT(Train("", "singles"), FieldsAre(1, "", HasSubstr("each of its 3 speakers has one utterance")));
  remove(dir_.Path() / "singles/utt2spk");
  EXPECT_THAT(Train("", "singles"), FieldsAre(1, "", HasSubstr("singles/utt2spk is missing")));

  TrainBriefly();
  dir_.Write("frames.toml", R"(layers = [{type="affine", dim=8}])");
  EXPECT_THAT(OnDevice("train train x --task speaker --model frames.toml"), FieldsAre(1, "", HasSubstr("pooling")));
  EXPECT_THAT(OnDevice("train train x --task speaker --model tdnnf-small"), FieldsAre(1, "", HasSubstr("pooling")));
  EXPECT_THAT(Train("--batch-seconds 1"), FieldsAre(1, "", HasSubstr("at least 4 chunks of 0.5 s")));
  EXPECT_THAT(OnDevice("train train x --margin 0.3"), FieldsAre(2, "", HasSubstr("--task speaker")));
  EXPECT_THAT(OnDevice("transcribe exp train"), FieldsAre(1, "", HasSubstr("it is a speaker model")));
  dir_.Write("trials", "100-0 100-1 target\n100-0 999-0 nontarget\n");
  EXPECT_THAT(OnDevice("verify exp train trials"), FieldsAre(1, "", AllOf(HasSubstr("trials:2"), HasSubstr("999-0"))));

  dir_.Write("kept.ark", "earlier");
  dir_.Write("train/200-1.wav", "not audio");
  EXPECT_THAT(OnDevice("embed exp train ark:kept.ark"), FieldsAre(1, "", HasSubstr("skipped 200-1")));
  EXPECT_EQ(Contents("kept.ark"), "earlier");
  // Only the utterances that the trials name are read.
  dir_.Write("trials", "100-0 200-0\n");
  EXPECT_THAT(OnDevice("verify exp train trials"), FieldsAre(0, _, Not(HasSubstr("skipped"))));
  dir_.Write("trials", "100-0 200-1\n");
  EXPECT_THAT(OnDevice("verify exp train trials"), FieldsAre(1, "", HasSubstr("200-1.wav: not readable")));
}

}  // namespace
}  // namespace senone
