// The forms that DATA may take, through the commands that read it.

#include <sstream>

#include "tests/bin/tone-speech.h"

namespace senone {
namespace {

using testing::_;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

class DataForms : public ToneSpeech {
 protected:
  /// The same speech as `train`, `m.jsonl`, `m.csv`, Lhotse's manifests in `lhotse`, and `folder`. Gives its text.
  std::string WriteEveryForm() {
    const DataDir data = Speak("a", 8);
    Write("train", data);
    std::string nemo;
    std::string table;
    std::string recordings;
    std::string supervisions;
    std::istringstream lines(data.text);
    for (std::string key, words; lines >> key >> std::ws && std::getline(lines, words);) {
      const std::string audio = Contents(key + ".wav");
      const double seconds = static_cast<double>(audio.size() - 44) / 2 / kRate;
      // In front, so that the keys fall.
      nemo.insert(0, fmt::format(R"({{"audio_filepath": "{}.wav", "duration": {:.2f}, "text": "{}"}})"
                                 "\n",
                                 key, seconds, words));
      table.insert(0, fmt::format("{},{}.wav\r\n", words, key));
      recordings += fmt::format(
          R"({{"id": "r{0}", "sources": [{{"type": "file", "channels": [0], "source": "{0}.wav"}}], "sampling_rate": 16000}})"
          "\n",
          key);
      supervisions +=
          fmt::format(R"({{"id": "{0}", "recording_id": "r{0}", "start": 0, "duration": {1}, "text": "{2}"}})"
                      "\n",
                      key, seconds, words);
      dir_.Write("folder/" + key + ".wav", audio);
      dir_.Write("folder/" + key + ".txt", words);
    }
    dir_.Write("m.jsonl", nemo);
    dir_.Write("m.csv", "text,path\r\n" + table);
    dir_.Write("lhotse/recordings.jsonl", recordings);
    dir_.Write("lhotse/supervisions.jsonl", supervisions);
    return data.text;
  }

  /// Of a short run with noisy copies.
  std::string WeightsFrom(const std::string& data, int threads) {
    dir_.Write("small.toml", R"(layers = [{type="tdnn", dim=8, width=3, activation="relu"}, {type="affine"}])");
    dir_.Write("noises/a.wav", WavBytes(Tone(300, kRate, 999), kRate));
    const std::string options = "--model small.toml --epochs 4 --batch-seconds 4 --noise noises --restart";
    EXPECT_THAT(Senone(fmt::format("train {} exp {} --device {}", data, options, GetParam().device),
                       fmt::format("OMP_NUM_THREADS={}", threads)),
                FieldsAre(0, _, _));
    const std::string model = Contents("exp/model.safetensors");
    // The header before them holds a record of the run.
    return model.substr(model.size() - 7000);
  }
};
INSTANTIATE_TEST_SUITE_P(, DataForms, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(DataForms, AllGiveTheSameResults) {
  dir_.Write("hyp", WriteEveryForm());
  const std::string weights = WeightsFrom("train", 1);
  const auto results = [&](const std::string& data) {
    EXPECT_EQ(Senone("lm " + data + " lm.arpa").status, 0);
    return std::vector{OnDevice("transcribe exp " + data).out, Senone("score " + data + " hyp").out,
                       Senone("check " + data).out, Contents("lm.arpa")};
  };
  const std::vector<std::string> expected = results("train");
  EXPECT_THAT(expected, testing::ElementsAre(HasSubstr("a07"), HasSubstr("[ 0 / 32,"), HasSubstr("8 at 16000 Hz"), _));
  for (const char* data : {"m.jsonl", "m.csv", "lhotse/supervisions.jsonl", "folder"}) {
    SCOPED_TRACE(data);
    EXPECT_TRUE(WeightsFrom(data, 1) == weights);
    EXPECT_EQ(results(data), expected);
    EXPECT_THAT(OnDevice(fmt::format("align exp {}", data)), FieldsAre(0, HasSubstr("a07 1 "), _));
  }
}

TEST_P(DataForms, SpeakerCommandsTakeAManifest) {
  Write("train", Speak("a", 8));
  std::string table = "path,speaker\n";
  std::string speakers;
  for (int i = 0; i < 8; ++i) {
    table += fmt::format("a0{}.wav,s{}\n", i, i % 2);
    speakers += fmt::format("a0{} s{}\n", i, i % 2);
  }
  dir_.Write("m.csv", table);
  dir_.Write("train/utt2spk", speakers);
  dir_.Write("trials", "a00 a01\na00 a02\n");
  dir_.Write("net.toml", R"(layers = [{type="affine", dim=8}, {type="statistics-pooling"}, {type="affine", dim=3}])");
  ASSERT_THAT(OnDevice("train m.csv exp --task speaker --model net.toml --epochs 1 --speed-change 0"),
              FieldsAre(0, _, _));
  const auto results = [&](const std::string& data) {
    EXPECT_THAT(OnDevice("embed exp " + data + " ark:e.ark"), FieldsAre(0, _, _));
    EXPECT_THAT(OnDevice("plda ark:e.ark " + data + " plda"), FieldsAre(0, _, _));
    return std::vector{OnDevice("verify exp " + data + " trials --plda plda").out, Contents("e.ark"), Contents("plda")};
  };
  const std::vector<std::string> expected = results("train");
  EXPECT_THAT(expected[0], HasSubstr("a00 a02 "));
  EXPECT_EQ(results("m.csv"), expected);
}

// The versions of a command's audio are computed at once, and a file's later, by other threads.
TEST_P(DataForms, DeferredAugmentationGivesTheSameBits) {
  WriteEveryForm();
  std::string commands;
  for (int i = 0; i < 8; ++i) commands += fmt::format("a0{0} cat a0{0}.wav |\n", i);
  Write("piped", {commands, Contents("train/text")});
  EXPECT_TRUE(WeightsFrom("train", 2) == WeightsFrom("piped", 2));
}

class CheckCommand : public testing::Test, public ProgramRunner {
 protected:
  std::string wav_ = WavBytes(Tone(440, 8000, 16000), 8000);
};

TEST_F(CheckCommand, NamesEveryProblemAtOnce) {
  dir_.Write("a.wav", wav_);
  dir_.Write("fast.wav", WavBytes(Tone(440, 16000, 16000), 16000));
  dir_.Write("cut.wav", wav_.substr(0, wav_.size() / 2));
  dir_.Write("d/wav.scp", "a a.wav\nf fast.wav\ncut cut.wav\nlost lost.wav\na fast.wav\n");
  dir_.Write("d/segments", "u1 a 0 2\nu2 f 0 -1\nu3 cut 0 1\nu4 lost 0 1\nu5 a 1 9\nu6 a 0\n");
  dir_.Write("d/text", "u1 A\nu2\nu3 caf\xE9\nu4 A\nu5 A\nu9 A\n");
  dir_.Write("d/utt2spk", "u1 ann\nu2 bo\nu3 bo\nu4 bo\n");
  EXPECT_THAT(Senone("check d"),
              FieldsAre(1,
                        Says("d/wav.scp:5: duplicate key 'a', first on line 1", "d/segments:6: expected",
                             "d/text:3: not UTF-8", "d/text:6: 'u9' has no audio",
                             "d/segments:2: 'u2': its transcript is empty", "d/segments:3: 'u3': cut.wav: truncated",
                             "'u3': it has no transcript", "d/segments:4: 'u4': lost.wav: cannot open",
                             "d/segments:5: 'u5': a.wav: the segment from 1 to 9 s lies outside its 2 s",
                             "'u5': it has no speaker", "5, of which 2 can be read and 4 have", "0.00 (0:03)",
                             "1 at 8000 Hz, 1 at 16000 Hz", "1.00 to 2.00 s"),
                        HasSubstr("d: 10 problems")));
  dir_.Write("m.jsonl", R"({"audio_filepath": "a.wav", "duration": 3})");
  EXPECT_THAT(Senone("check m.jsonl"), FieldsAre(1, Says("m.jsonl:1: 'a'", "outside its 2 s"), _));
  dir_.Write("f/feats.scp", "a lost.ark:3\nb lost.ark:9\n");
  EXPECT_THAT(Senone("check f"), FieldsAre(1, Says("f/feats.scp:1: 'a'", "f/feats.scp:2: 'b'"), _));
}

TEST_F(CheckCommand, FindsFilesWhateverTheirAccentsAndTakesAChannel) {
  dir_.Write("\u00e9/e\u0301 1.wav", wav_);
  dir_.Write("d/wav.scp", "e\u0301 e\u0301/\u00e9 1.wav\n");
  dir_.Write("d/text", "\u00e9 A\n");
  EXPECT_THAT(Senone("check d --channel 0"), FieldsAre(0, HasSubstr("1 can be read and 1 have a transcript"), ""));
  EXPECT_THAT(Senone("check d --channel 1"), FieldsAre(1, HasSubstr("it has no channel 1"), _));
}

TEST_F(CheckCommand, NoManifestRunsACommandOrReadsStandardInput) {
  dir_.Write("a.wav", wav_);
  for (const char* path : {"touch ran |", "| touch ran", "$(touch ran).wav", "`touch ran`", "a.wav; touch ran", "-",
                           "ark:touch ran |", "/dev/zero"}) {
    SCOPED_TRACE(path);
    dir_.Write("m.csv", fmt::format("path,text\n{0},{0}\n", path));
    dir_.Write("m.json", fmt::format(R"({{"audio_filepath": "{0}", "text": "{0}", "speaker": "{0}"}})", path));
    dir_.Write("t.json", fmt::format(R"({{"audio_filepath": "a.wav", "text_filepath": "{}"}})", path));
    for (const char* type : {"file", "command"})
      dir_.Write(
          fmt::format("{}.json", type),
          fmt::format(
              R"({{"id": "a", "sampling_rate": 1, "sources": [{{"type": "{}", "channels": [0], "source": "{}"}}]}})",
              type, path));
    for (const char* data : {"m.csv", "m.json", "t.json", "file.json", "command.json"})
      EXPECT_THAT(Senone(fmt::format("check {} <a.wav", data)), FieldsAre(1, StartsWith(data), _));
  }
  dir_.Write("f/$(touch ran) |.wav", wav_);
  dir_.Write("f/$(touch ran) |.txt", "touch ran |");
  EXPECT_THAT(Senone("check f"), FieldsAre(0, HasSubstr("1 have a transcript"), ""));
  EXPECT_FALSE(Exists("ran") || Exists("f/ran"));
  dir_.Write("d/wav.scp", "a touch ran; cat a.wav |\n");
  EXPECT_EQ(Senone("check d").status, 0);
  EXPECT_TRUE(Exists("ran"));
}

}  // namespace
}  // namespace senone
