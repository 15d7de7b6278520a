// Training and transcribing, on a language whose words are tones.

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "tests/bin/program-runner.h"
#include "tests/support/device-test.h"
#include "tests/support/test-audio.h"

namespace senone {
namespace {

using testing::_;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int kRate = 16000;

template <class... Text>
auto Says(const Text&... parts) {
  return AllOf(HasSubstr(parts)...);
}

class TrainCommand : public DeviceTest, public ProgramRunner {
 protected:
  struct DataDir {
    std::string scp;
    std::string text;

    void Add(const std::string& key, const std::string& words) {
      scp += fmt::format("{0} {0}.wav\n", key);
      text += fmt::format("{} {}\n", key, words);
    }
  };

  DataDir Speak(const std::string& prefix, int utterances) {
    constexpr std::array kWords{"DO", "RE", "MI"};
    DataDir data;
    for (int i = 0; i < utterances; ++i) {
      std::vector<float> samples(kRate / 10);
      std::string words;
      for (int count = 0; count < 4; ++count) {
        const size_t word = random_() % kWords.size();
        const std::vector<float> tone = Tone(500 + 900 * static_cast<double>(word), kRate, kRate / 8 + random_() % 800);
        samples.insert(samples.end(), tone.begin(), tone.end());
        samples.resize(samples.size() + kRate / 8);
        words += fmt::format("{}{}", count == 0 ? "" : " ", kWords[word]);
      }
      for (float& sample : samples) sample += 0.01F * std::normal_distribution<float>()(random_);
      const std::string key = fmt::format("{}{:02}", prefix, i);
      dir_.Write(key + ".wav", WavBytes(samples, kRate));
      data.Add(key, words);
    }
    return data;
  }

  void Write(const std::string& name, const DataDir& data) {
    dir_.Write(name + "/wav.scp", data.scp);
    dir_.Write(name + "/text", data.text);
  }

  Outcome OnDevice(const std::string& arguments) const {
    return Senone(fmt::format("{} --device {}", arguments, GetParam().device));
  }

  Outcome Train(const std::string& options) {
    dir_.Write("net.toml",
               R"(layers = [{type="tdnn", dim=32, width=3, subsample=2, activation="relu", batch_norm=true, repeat=2},
                                        {type="tdnnf", bottleneck=8}, {type="affine"}])");
    return OnDevice("train train exp --model net.toml " + options);
  }

 private:
  std::mt19937 random_;
};
INSTANTIATE_TEST_SUITE_P(, TrainCommand, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(TrainCommand, LearnsToTranscribeNewAudio) {
  Write("train", Speak("a", 40));
  const DataDir test = Speak("b", 5);
  Write("test", test);
  ASSERT_THAT(
      Train("--epochs 40 --batch-seconds 5 --learning-rate 0.01 --time-masks 0 --frequency-masks 0 --profile"),
      FieldsAre(0, "",
                Says("3 words and the blank", "epoch 40/40", "valid WER 0.00%", "AddMatMat.forward", "GFLOP/s")));
  EXPECT_THAT(OnDevice("transcribe exp test"), FieldsAre(0, test.text, _));
  EXPECT_THAT(Senone("transcribe exp/model.safetensors b00.wav --device cpu"),
              FieldsAre(0, test.text.substr(0, test.text.find('\n') + 1), _));
}

TEST_P(TrainCommand, ChoosesItsOwnSettings) {
  Write("train", Speak("a", 3));
  EXPECT_THAT(OnDevice("train train exp --epochs 2"),
              FieldsAre(0, "", Says("tdnnf-small", "validation:   none", "2 epochs", "AdamW", "wrote exp/")));
}

TEST_P(TrainCommand, RepeatsForASeedAndKeepsTheEarlierModel) {
  Write("train", Speak("a", 12));
  for (const char* seed : {"1", "1", "2"})
    ASSERT_EQ(Train(fmt::format("--epochs 3 --batch-seconds 4 --seed {}", seed)).status, 0);
  EXPECT_TRUE(Contents("exp/model-earlier-1.safetensors") == Contents("exp/model-earlier-2.safetensors"));
  EXPECT_FALSE(Contents("exp/model-earlier-2.safetensors") == Contents("exp/model.safetensors"));
}

TEST_P(TrainCommand, MovesTheEarlierModelAsideOnlyIfTheNewOneIsWritten) {
  Write("train", Speak("a", 2));
  create_hard_link(dir_.Write("exp/model.safetensors", "earlier"), dir_.Path() / "original");
  const std::string train = fmt::format("train train exp --epochs 1 --device {}", GetParam().device);
  EXPECT_THAT(Senone(train, "trap '' XFSZ && ulimit -f 2000 &&"),
              FieldsAre(1, "", HasSubstr("model.safetensors: cannot write")));
  EXPECT_EQ(Contents("exp/model.safetensors"), "earlier");
  EXPECT_FALSE(Exists("exp/model-earlier-1.safetensors"));
  ASSERT_EQ(Senone(train).status, 0);
  EXPECT_TRUE(equivalent(dir_.Path() / "exp/model-earlier-1.safetensors", dir_.Path() / "original"));
}

TEST_P(TrainCommand, SkipsUnusableUtterancesByNameUpToAShare) {
  DataDir data = Speak("a", 12);
  dir_.Write("garbled.wav", "not audio");
  dir_.Write("empty.wav", WavBytes({}, kRate));
  dir_.Write("brief.wav", WavBytes(Tone(500, kRate, kRate / 10), kRate));
  dir_.Write("blip.wav", WavBytes(Tone(500, kRate, 20), kRate));
  for (const char* key : {"missing", "garbled", "empty", "brief", "blip"}) data.Add(key, "DO DO DO DO");
  data.scp += "wordless a00.wav\nunlisted a00.wav\n";
  data.text += "wordless\n";
  Write("train", data);
  const auto named = Says("skipped missing:", "skipped garbled:", "skipped empty:", "skipped brief:", "CTC needs 7",
                          "skipped blip:", "skipped wordless:", "skipped unlisted:", "7 of 19");
  EXPECT_THAT(Train("--epochs 1"), FieldsAre(1, "", AllOf(named, Says("train: 7 of 19", "10%"))));
  EXPECT_FALSE(Exists("exp/model.safetensors"));
  EXPECT_THAT(Train("--epochs 1 --max-skipped 0.5"), FieldsAre(0, "", named));
  EXPECT_THAT(OnDevice("transcribe exp train"),
              FieldsAre(1, StartsWith("a00"), Says("skipped garbled:", "skipped blip:", "4 of 19")));
}

TEST_P(TrainCommand, SaysWhatIsWrongAndWritesNoModel) {
  Write("train", Speak("a", 4));
  dir_.Write("pools.toml", R"(layers = [{type="statistics-pooling"}, {type="affine"}])");
  dir_.Write("audio-only/wav.scp", "a00 a00.wav\n");
  EXPECT_THAT(OnDevice("train nowhere exp"), FieldsAre(1, "", HasSubstr("nowhere")));
  EXPECT_THAT(OnDevice("train audio-only exp"), FieldsAre(1, "", HasSubstr("audio-only/text is missing")));
  EXPECT_THAT(OnDevice("train train a00.wav"), FieldsAre(1, "", HasSubstr("cannot make the folder a00.wav")));
  EXPECT_THAT(OnDevice("train train exp --model tdnnf-smal"), FieldsAre(1, "", Says("tdnnf-smal'", "tdnnf-small")));
  EXPECT_THAT(OnDevice("train train exp --model pools.toml"), FieldsAre(1, "", Says("pools.toml", "each frame")));
  for (const char* option :
       {"--epochs 0", "--epochs two", "--tokens phones", "--learning-rate nan", "--seed -1", "--epoch 1"}) {
    EXPECT_THAT(Train(option), FieldsAre(2, "", HasSubstr("Try 'senone train --help'"))) << option;
  }
  EXPECT_THAT(Train("--epochs 200 --optimizer sgd --learning-rate 1000 --weight-decay 1000"),
              FieldsAre(1, "", HasSubstr("diverged")));
  EXPECT_THAT(Train("--epochs 20 --optimizer sgd --learning-rate 1000 --weight-decay 1000 --valid train"),
              FieldsAre(1, "", HasSubstr("diverged: the validation loss")));
  dir_.Write("unheard/wav.scp", "a absent.wav\n");
  dir_.Write("unheard/text", "a DO\n");
  EXPECT_THAT(Train("--valid unheard"), FieldsAre(1, "", HasSubstr("unheard: every utterance was skipped")));
  EXPECT_FALSE(Exists("exp/model.safetensors"));
}

TEST_P(TrainCommand, RefusesADamagedModel) {
  Write("train", Speak("a", 2));
  ASSERT_EQ(Train("--epochs 1").status, 0);
  const std::string model = Contents("exp/model.safetensors");
  const auto with = [&](const std::string& old_text, const std::string& new_text) {
    return std::string(model).replace(model.find(old_text), old_text.size(), new_text);
  };
  for (const auto& [bytes, cause] : {std::pair{std::string(), "bad"},
                                     {"plain text, and no model", "bad"},
                                     {model.substr(0, model.size() - 1), "bad"},
                                     {with(R"("senone_format":"1")", R"("senone_format":"9")"), "version 9"},
                                     {with("bottleneck=8", "bottleneck=9"), "should be 9x64"},
                                     {model.substr(0, model.size() - 4) + "\xff\xff\xff\xff", "not finite"}}) {
    dir_.Write("bad", bytes);
    EXPECT_THAT(OnDevice("transcribe bad train"), FieldsAre(1, "", Says("error", "bad", cause)));
  }
}

}  // namespace
}  // namespace senone
