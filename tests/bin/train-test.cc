// Training and transcribing.

#include "tests/bin/tone-speech.h"

namespace senone {
namespace {

using testing::_;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class TrainCommand : public ToneSpeech {};
INSTANTIATE_TEST_SUITE_P(, TrainCommand, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(TrainCommand, LearnsToTranscribeNewAudio) {
  Write("train", Speak("a", 40));
  const DataDir test = Speak("b", 5);
  Write("test", test);
  ASSERT_THAT(Train(ToLearn() + " --profile"), FieldsAre(0, "",
                                                         Says("3 words and the blank", "epoch 40/40", "valid WER 0.00%",
                                                              "AddMatMat.forward", "GFLOP/s")));
  EXPECT_THAT(OnDevice("transcribe exp test"), FieldsAre(0, test.text, _));
  EXPECT_THAT(Senone("transcribe exp/model.safetensors b00.wav --device cpu"),
              FieldsAre(0, test.text.substr(0, test.text.find('\n') + 1), _));
}

TEST_P(TrainCommand, LearnsWithNaturalGradient) {
  Write("train", Speak("a", 30));
  EXPECT_THAT(Train("--epochs 25 --batch-seconds 5 --time-masks 0 --frequency-masks 0 --optimizer natural-gradient"),
              FieldsAre(0, "", Says("natural gradient", "valid WER 0.00%")));
}

TEST_P(TrainCommand, ChoosesItsOwnSettings) {
  Write("train", Speak("a", 3));
  EXPECT_THAT(OnDevice("train train exp --epochs 2"),
              FieldsAre(0, "", Says("tdnnf-small", "validation:   none", "2 epochs", "AdamW", "wrote exp/")));
}

TEST_P(TrainCommand, RepeatsForASeedAndKeepsTheEarlierModel) {
  Write("train", Speak("a", 12));
  for (const char* seed : {"1", "1", "2"})
    ASSERT_EQ(Train(fmt::format("--epochs 3 --batch-seconds 4 --restart --seed {}", seed)).status, 0);
  EXPECT_TRUE(Contents("exp/model-earlier-1.safetensors") == Contents("exp/model-earlier-2.safetensors"));
  EXPECT_FALSE(Contents("exp/model-earlier-2.safetensors") == Contents("exp/model.safetensors"));
}

TEST_P(TrainCommand, MovesTheEarlierModelAsideOnlyIfTheNewOneIsWritten) {
  Write("train", Speak("a", 2));
  create_hard_link(dir_.Write("exp/model.safetensors", "earlier"), dir_.Path() / "original");
  const std::string train = fmt::format("train train exp --epochs 1 --device {}", GetParam().device);
  EXPECT_THAT(Senone(train, "trap '' XFSZ && ulimit -f 2000 &&"),
              FieldsAre(1, "", HasSubstr(".safetensors: cannot write")));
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
  for (const char* option : {"--epochs 0", "--epochs two", "--tokens phones", "--learning-rate nan", "--seed -1",
                             "--epoch 1", "--subwords 12.5"}) {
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

TEST_P(TrainCommand, LearnsPhonesAndSubwords) {
  Write("train", Speak("a", 30));
  const DataDir test = Speak("b", 2);
  Write("test", test);
  dir_.Write("lexicon.txt", "DO d\nRE r\nMI m\n");
  EXPECT_THAT(Train(ToLearn() + " --lexicon lexicon.txt"), FieldsAre(0, "", Says("3 phones and", "valid PER 0.00%")));
  EXPECT_THAT(Train(ToLearn() + " --subwords 20"), FieldsAre(0, "", Says("subwords and", "valid WER 0.00%")));
  EXPECT_THAT(OnDevice("transcribe exp test"), FieldsAre(0, test.text, _));

  dir_.Write("lexicon.txt", "DO d\nRE r\n");
  EXPECT_THAT(Train("--lexicon lexicon.txt"), FieldsAre(1, "", HasSubstr(": the lexicon lacks 'MI'")));
  EXPECT_THAT(Train("--subwords lexicon.txt"), FieldsAre(1, "", Says("lexicon.txt: ", "SentencePiece")));
  for (const char* options : {"--subwords 9 --lexicon lexicon.txt", "--subwords 9 --tokens words", "--subwords 0",
                              "--lexicon lexicon.txt --tokens words", "--lexicon lexicon.txt --task speaker"})
    EXPECT_EQ(Train(options).status, 2) << options;
}

TEST_P(TrainCommand, TurnsToSubwordsWhereSpeechIsTooFastForCharacters) {
  // Rare endings rule out words as tokens. Each word has about 7 frames.
  std::vector<std::string> names;
  for (char ending = 'A'; ending < 'I'; ++ending) names.push_back(std::string("SUPERCALIFRAGILISTIC") + ending);
  DataDir data = Speak("a", 4, names);
  Write("train", data);
  EXPECT_THAT(Train("--epochs 1"), FieldsAre(0, "", AllOf(HasSubstr("subwords and"), Not(HasSubstr("skipped")))));
  EXPECT_THAT(Train("--epochs 1 --tokens characters"), FieldsAre(1, "", HasSubstr("--tokens subwords need fewer")));
}

TEST_P(TrainCommand, TakesTheSameStepsInParts) {
  Write("train", Speak("a", 12));
  dir_.Write("plain.toml",
             R"(layers = [{type="tdnn", dim=16, width=3, subsample=4, activation="tanh"}, {type="affine"}])");
  const auto train = [&](const std::string& options) {
    const Outcome outcome = OnDevice(
        "train train exp --model plain.toml --precision float32 --epochs 10 "
        "--batch-seconds 7 --valid train " +
        options);
    EXPECT_THAT(outcome, FieldsAre(0, "", HasSubstr(options.empty() ? "of audio\n" : "in parts of up to 2 s")));
    return std::stod(outcome.err.substr(outcome.err.rfind("valid loss") + 10));
  };
  EXPECT_NEAR(train("--part-seconds 2"), train(""), 0.002);
}

TEST_P(TrainCommand, ValidatesAndWritesTheAveragedWeights) {
  Write("train", Speak("a", 12));
  const auto last_loss = [](const Outcome& outcome) { return outcome.err.substr(outcome.err.rfind("valid loss"), 16); };
  const Outcome plain = Train("--epochs 6 --batch-seconds 4 --valid train");
  const Outcome averaged = Train("--epochs 6 --batch-seconds 4 --valid train --average 1");
  EXPECT_THAT(averaged, FieldsAre(0, "", Says(last_loss(plain), "averaged weights  " + last_loss(averaged))));
  EXPECT_NE(last_loss(averaged), last_loss(plain));
  EXPECT_THAT(Contents("exp/metrics.jsonl"), HasSubstr(R"("averaged":true)"));
  EXPECT_FALSE(Contents("exp/model.safetensors") == Contents("exp/model-earlier-1.safetensors"));
}

TEST_P(TrainCommand, ReportsEachRunAndKeepsTheEarlierReports) {
  Write("train", Speak("<a>", 12, {"<b>", "R&E"}));
  ASSERT_EQ(Train("--epochs 2 --valid train").status, 0);
  const std::string page = Contents("exp/report.html");
  EXPECT_THAT(page, AllOf(Says(">done<", "Validation WER", "<del>&#60;b&#62;</del>", "&#60;a&#62;00", "net.toml"),
                          Not(HasSubstr("<a>")), Not(HasSubstr("refresh"))));
  EXPECT_THAT(Contents("exp/metrics.jsonl"), Says(R"({"type":"training","step":2,)", R"("type":"worst","key":"<a>)"));

  ASSERT_EQ(OnDevice("train nowhere exp").status, 1);
  EXPECT_EQ(Contents("exp/report.html"), page);
  ASSERT_EQ(Train("--epochs 200 --optimizer sgd --learning-rate 1000 --weight-decay 1000").status, 1);
  EXPECT_THAT(Contents("exp/report.html"), Says(">failed<", "diverged"));
  for (const char* epochs : {"--epochs 3", "--epochs 4"}) ASSERT_EQ(Train(epochs).status, 0);
  EXPECT_EQ(Contents("exp/report-earlier-1.html"), page);
  EXPECT_THAT(Contents("exp/metrics-unfinished-1.jsonl"), HasSubstr("diverged"));
  EXPECT_THAT(Contents("exp/metrics-earlier-2.jsonl"), HasSubstr("--epochs 3"));
  EXPECT_TRUE(Exists("exp/model-earlier-2.safetensors"));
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
