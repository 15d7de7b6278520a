#include <algorithm>
#include <random>

#include "src/corpus/read-corpus.h"
#include "src/io/large-text.h"
#include "tests/src/corpus/listing.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Manifests : public testing::Test {
 protected:
  std::string WithoutFolder(std::string text) const {
    const std::string folder = dir_.Path() / "";
    for (size_t place = 0; (place = text.find(folder)) != std::string::npos;) text.erase(place, folder.size());
    return text;
  }

  void Write(const std::string& name, const std::string& contents) const {
    create_directories((dir_.Path() / name).parent_path());
    WriteLargeText(dir_.Path() / name, [&](const TextSink& sink) { sink(contents); });
  }

  std::vector<std::string> Read(const std::string& name) const {
    std::vector<std::string> lines = Listing(ReadCorpus(dir_.Path() / name));
    for (std::string& line : lines) line = WithoutFolder(line);
    return lines;
  }

  std::vector<std::string> Read(const std::string& name, const std::string& contents) const {
    Write(name, contents);
    return Read(name);
  }

  std::vector<std::string> Problems(const std::string& name, const std::string& contents) const {
    Write(name, contents);
    std::vector<std::string> problems;
    ReadCorpus(dir_.Path() / name,
               {.on_problem = [&](const std::string& one) { problems.push_back(WithoutFolder(one)); }});
    return problems;
  }

  TempDir dir_;
};

TEST_F(Manifests, NemoLinesGiveFilesAndSegments) {
  Write("said.txt", "FROM A\r\nFILE\r\n");
  EXPECT_THAT(Read("m.json",
                   "\xEF\xBB\xBF"
                   R"({"audio_filepath": "/x/my talk.wav", "duration": 1.5, "text": "A\nB", "speaker": 7}
{"audio_filepath": "w/b.wav", "offset": 2.5, "duration": 1, "text": "", "other": [[{}]]}

{"audio_filepath": "w/b.wav", "offset": 0, "duration": 2, "text": null, "label": "Ann Lee"}
{"audio_filename": "e\u0301.wav", "id": "e\u0301", "channel": 1, "text_filepath": "said.txt"})"),
              ElementsAre("/x/my_talk by 7: 'A B' in /x/my talk.wav to 1.55", "w/b by Ann_Lee: none in w/b.wav to 2",
                          "w/b-00002500 by w/b-00002500: '' in w/b.wav from 2.5 to 3.5",
                          "\u00e9 by \u00e9: 'FROM A FILE' in e\u0301.wav channel 1"));
  const Corpus corpus = ReadCorpus(dir_.Path() / "m.json");
  EXPECT_EQ(corpus[1].recording, corpus[2].recording);
}

TEST_F(Manifests, NamesEveryBadLineOfJson) {
  EXPECT_THAT(
      Problems("m.jsonl",
               "{\"path\": \"a.wav\"}\n{\"path\": \"a.wav\"}\n{\"path\": \n[]\n{\"text\": \"A\"}\n"
               "{\"path\": \"caf\xE9\"}\n{\"path\": [1]}\n{\"path\": \"b\", \"offset\": \"1,5\"}\n"
               "{\"path\": \"c\\u0000\"}\n{\"a\": " +
                   std::string(100, '[')),
      ElementsAre("m.jsonl:2: duplicate key 'a', first on line 1", HasSubstr(":3: it is not JSON"),
                  HasSubstr(":4: it is not a JSON object"), HasSubstr(":5: it names no audio"),
                  HasSubstr(":6: not UTF-8"), HasSubstr(":7: 'path' must be"), HasSubstr(":8: '1,5' is not a time"),
                  HasSubstr(":9: it holds a NUL"), HasSubstr(":10: it is nested more than 100")));
  EXPECT_THAT([this] { Read("m.jsonl"); }, ThrowsError("m.jsonl:2: duplicate key"));
}

TEST_F(Manifests, LhotseSupervisionsFindTheirRecordingsAndChannels) {
  Write(
      "x_recordings_a.jsonl.gz",
      R"({"id": "m", "sources": [{"type": "file", "channels": [0], "source": "/m.wav"}], "sampling_rate": 8000, "duration": 9}
{"id": "s", "sources": [{"type": "file", "channels": [0, 1], "source": "/s.wav"}], "sampling_rate": 8000}
{"id": "t", "sources": [{"type": "file", "channels": [0], "source": "/0.wav"}, {"type": "file", "channels": [1], "source": "/1.wav"}]})");
  EXPECT_THAT(Read("x_recordings_a.jsonl.gz"), ElementsAre("m by m: none in /m.wav to 9.05", "s by s: none in /s.wav",
                                                           "t:0 by t:0: none in /0.wav", "t:1 by t:1: none in /1.wav"));
  const auto expected =
      ElementsAre("a by ann: 'A' in /m.wav from 1 to 3", "b by b: none in /s.wav channel 1 to 1",
                  "c by c: none in /s.wav to 1", "d by d: none in /1.wav to 1", "e by e: none in unlisted s:2 to 1");
  EXPECT_THAT(Read("x_supervisions_a.jsonl",
                   R"({"id": "a", "recording_id": "m", "start": 1, "duration": 2, "text": "A", "speaker": "ann"}
{"id": "b", "recording_id": "s", "start": 0, "duration": 1, "channel": 1}
{"id": "c", "recording_id": "s", "start": 0, "duration": 1, "channel": [0, 1]}
{"id": "d", "recording_id": "t", "start": 0, "duration": 1, "channel": [1]}
{"id": "e", "recording_id": "s", "start": 0, "duration": 1, "channel": 2})"),
              expected);
  EXPECT_THAT(Read("x_recordings_a.jsonl.gz"), expected);
  EXPECT_THAT(Read(""), expected);
}

TEST_F(Manifests, RefusesWhatOfLhotseItCannotFollow) {
  EXPECT_THAT(
      Problems("r.jsonl",
               R"({"id": "a", "sources": [{"type": "file", "channels": [0], "source": "a"}], "sampling_rate": 1}
{"id": "b", "sources": [{"type": "command", "channels": [0], "source": "cat b.wav"}]}
{"id": "c", "sources": [], "transforms": [{"name": "Speed"}]}
{"id": "d", "sources": [{"type": "file", "channels": [1e30], "source": "d"}]})"),
      ElementsAre(HasSubstr("r.jsonl:2: 'b' has a source of type 'command'"),
                  HasSubstr(":3: 'c' has the transform 'Speed'"), HasSubstr(":4: the number 1e+30 is out of range")));
  EXPECT_THAT([this] { Read("c.jsonl", R"({"id": "a", "supervisions": []})"); }, ThrowsError("Lhotse's cuts"));
  EXPECT_THAT([this] { Read("supervisions.jsonl", R"({"recording_id": "a"})"); }, ThrowsError("need their recordings"));
}

TEST_F(Manifests, CommonVoiceHasItsClipsAndItsLoneQuotes) {
  Write("clips/b.mp3", "");
  EXPECT_THAT(Read("train.tsv",
                   "client_id\tpath\tsentence_id\tsentence\tup_votes\tage\n"
                   "x\tb.mp3\t1\t\"Go, he said\t2\t\nx\tc.mp3\t2\t\"Go,\" he said.\t2\n"
                   "y\ta.mp3\t3\t\"He said \"\"go\"\"\"\t2\t\n"),
              ElementsAre("a by y: 'He said \"go\"' in clips/a.mp3", "b by x: '\"Go, he said' in clips/b.mp3",
                          "c by x: '\"Go,\" he said.' in clips/c.mp3"));
}

TEST_F(Manifests, AnyCellSurvivesAnyWayOfSavingATable) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  for (int trial = 0; trial < 40; ++trial) {
    const std::string delimiter = pick({",", ";", "|"});
    const std::string ending = pick({"\n", "\r\n", "\r", "\n\n"});
    std::string file = pick({"", "\xEF\xBB\xBF", "My corpus\n\n"});
    file += pick({"Text", "\"sentence\""}) + delimiter;
    file += pick({" File Name", "path"}) + delimiter;
    std::vector<std::string> expected;
    for (int row = 0; row < 5; ++row) {
      std::string cell;
      std::string text;
      for (int i = 0; i < 8; ++i) {
        const std::string part = pick({"a", "\u00e9", ",", ";", "\"", "a b", "a\nb"});
        cell += part == "\"" ? "\"\"" : part;
        text += part == "a\nb" ? "a b" : part;
      }
      file += fmt::format("{0}\"{1}\"{2}{3}.wav{4}", ending, cell, delimiter, row, random() % 2 == 0 ? delimiter : "");
      expected.push_back(fmt::format("{0} by {0}: '{1}' in {0}.wav", row, text));
    }
    EXPECT_EQ(Read(pick({"m.csv", "M.CSV", "m.csv.gz"}), file), expected) << file;
  }
}

TEST_F(Manifests, TimesHaveDecimalCommasOnlyBetweenSemicolons) {
  EXPECT_THAT(Read("m.csv", "id;path;start;end\nu;a.wav;0,25;1.5\n"),
              ElementsAre("u by u: none in a.wav from 0.25 to 1.5"));
  EXPECT_THAT([this] { Read("m.tsv", "path\tstart\na.wav\t1,250\n"); }, ThrowsError("'1,250' is not a time"));
}

TEST_F(Manifests, NamesEveryBadRowOfATable) {
  EXPECT_THAT(
      Problems("m.csv", "path,text\na.wav,A\nb.wav,B,\nc.wav\nd.wav,\"D\" E\n,F\na.flac,G\nh.wav,\"H\ni.wav,I\n"),
      ElementsAre(HasSubstr("m.csv:3: it has 3 cells and the header has 2"), HasSubstr(":4: it has 1 cells"),
                  HasSubstr(":5: 'E' follows a closing quote"), HasSubstr(":6: it names no audio"),
                  HasSubstr(":7: duplicate key 'a'"), "m.csv:8: its quote is never closed"));
  EXPECT_THAT([this] { Read("m.csv", "a.wav,A\n"); }, ThrowsError("it needs a header"));
  EXPECT_THAT([this] { Read("m.csv", "path,text,Text\n"); }, ThrowsError("m.csv:1: two columns are named 'text'"));
  EXPECT_THAT([this] { Read("m.csv", "\xFF\xFEp"); }, ThrowsError("m.csv:1: not UTF-8"));
}

TEST_F(Manifests, AFolderHasTranscriptsBesideItsAudio) {
  for (const char* name : {"f/top.WAV", "f/ann/my talk.flac", "f/ann/e\u0301.wav", "f/bo/1/x-1.flac", "f/bo/._x.wav"})
    Write(name, "");
  Write("f/ann/my talk.txt", "\xEF\xBB\xBFONE\r\n\r\nTWO");
  Write("f/ann/\u00e9.lab", "E\n");
  Write("f/bo/1/x.trans.txt", "x-1 THREE\n");
  create_directory_symlink(dir_.Path() / "f", dir_.Path() / "f/bo/circle");
  EXPECT_THAT(Read("f"), ElementsAre("ann/my_talk by ann: 'ONE TWO' in f/ann/my talk.flac",
                                     "ann/\u00e9 by ann: 'E' in f/ann/e\u0301.wav",
                                     "bo/1/x-1 by bo: 'THREE' in f/bo/1/x-1.flac", "top by top: none in f/top.WAV"));
  Write("f/top.txt", "caf\xE9");
  EXPECT_THAT([this] { Read("f"); }, ThrowsError("top.txt:1: not UTF-8"));
}

}  // namespace
}  // namespace senone
