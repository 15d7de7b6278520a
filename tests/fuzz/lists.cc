#include "src/corpus/read-corpus.h"
#include "src/io/read-bytes.h"
#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/labelled-scores.h"
#include "src/tokens/lexicon.h"
#include "tests/fuzz/driver/parsers.h"

namespace senone {
namespace {

void Walk(const Corpus& corpus) {
  for (const Utterance& utterance : corpus.Utterances()) {
    corpus.RecordingOf(utterance);
    if (!corpus.Find(utterance.key)) throw std::logic_error("a key of the corpus is not found in it");
  }
  CountSpeakers(corpus.Utterances());
}

/// An input has a part for each of `files`. Those that are empty are absent.
Parser CorpusParser(const std::string& folder, const std::string& data, const std::vector<std::string>& files,
                    const std::vector<std::vector<std::string>>& examples) {
  std::filesystem::create_directory(folder);
  const auto parse = [=](std::string_view input) {
    const std::vector<std::string> parts = SplitParts(Confined(input), files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      std::filesystem::remove(folder + "/" + files[i]);
      if (!parts[i].empty()) Put(folder + "/" + files[i], parts[i]);
    }
    // First as `check` reads it, going on past bad lines.
    Walk(ReadCorpus(folder + "/" + data, {.on_problem = [](const auto&) {}}));
    ReadTranscripts(folder + "/" + data);
  };
  Parser parser{folder, parse, {}};
  for (const std::vector<std::string>& parts : examples) parser.seeds.push_back(JoinParts(parts));
  return parser;
}

void ReadLexicon(std::string_view input) { Lexicon("again", Lexicon("lexicon", input).Text()); }

void ReadScoredTrials(std::string_view input) {
  const std::vector<std::string> parts = SplitParts(input, 2);
  LabelScores(ReadTrials(Put("trials", parts[0])), ReadScores(Put("scores", parts[1])));
}

void ReadPlda(std::string_view input) { ReadBackEnd({Put("plda", input), {}, {}}).CheckFits(2, "the embeddings"); }

std::string SavedBackEnd() {
  const HostMatrix<double> identity{2, 2, {1, 0, 0, 1}};
  WriteBackEnd({"seed", {{0, 1}, identity}, {{0, 0}, identity, {2, 1}}}, "plda");
  return ReadFile("plda");
}

}  // namespace

std::vector<Parser> Parsers() {
  const std::string text = "\xEF\xBB\xBFu2 CAFE\xCC\x81 ON\r\nu1\tGO\r\n";
  const std::string speakers = "u1 s\nu2 s\n";
  const std::string recording =
      R"({"id": "r", "sampling_rate": 8000, "duration": 3, "transforms": [{"name": "Resample"}], )"
      R"("sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]})";
  Put("a.txt", "GO ON\n");
  return {
      CorpusParser("kaldi", "", {"wav.scp", "text", "utt2spk", "segments", "feats.scp"},
                   {{"u1 a.wav\nu2 sox b.sph -t wav - |\n", text, speakers},
                    {"r a b.wav\n", text, speakers, "u1 r 0 1.5\nu2 r 1.5 -1\n"},
                    {"", text, speakers, "", "u1 x.ark:3\nu2 x.ark:40[0:9]\n"}}),
      CorpusParser("nemo", "x.jsonl", {"x.jsonl"},
                   {{R"({"audio_filepath": "a.wav", "duration": 1.5, "text": "CAF\u00c9", "speaker": 7})"
                     "\n"
                     R"({"audio_filepath": "a.wav", "offset": 2, "end": 3, "channel": 1, "text_filepath": "a.txt"})"}}),
      CorpusParser("lhotse", "recordings.jsonl", {"recordings.jsonl", "supervisions.jsonl"},
                   {{recording},
                    {recording, R"({"id": "u", "recording_id": "r", "start": 0.5, "duration": 2, "channel": [0, 1], )"
                                R"("text": "GO", "speaker": "s"})"}}),
      CorpusParser("table", "x.csv", {"x.csv"},
                   {{"client_id\tpath\tsentence\ns\ta.mp3\t\"GO\" ON\n"},
                    {"A title\nID,File Name,start,end,channel,text\nu,a.wav,0,1.5,0,\"GO, \"\"ON\"\"\nAND ON\"\n"},
                    {"wav;duration;wrd\r\na.wav;1.5;GO\r\n"}}),
      {"lexicon",
       ReadLexicon,
       {";;; a comment\nAND AE N D\nAND(2) AH N D #1\n", Lexicon("seed", "GO 0.5 0.1 G OW\nON 1 AA N\n").Text()}},
      {"trials",
       ReadScoredTrials,
       {JoinParts({"a b target\na c nontarget\n", "a b 1.5\na c -2e-1 imp\n"}),
        JoinParts({"1 x/a.wav x/b.wav\n0 x/a.wav y/c.wav\n", "enroll,test,score\nx-a,x-b,+1\n\"x-a\",y-c,0\n"})}},
      {"plda", ReadPlda, {SavedBackEnd()}}};
}

}  // namespace senone
