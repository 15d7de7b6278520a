#include "src/lm/arpa.h"

#include "src/io/read-bytes.h"
#include "src/lm/kneser-ney.h"
#include "src/lm/language-model.h"
#include "tests/fuzz/driver/parsers.h"

namespace senone {
namespace {

void ReadModel(std::string_view input) {
  const LanguageModel model(ReadArpa(Put("x.arpa", input)));
  // The bytes serve as a sentence too.
  LanguageModel::State state = model.Start();
  for (const unsigned char byte : input.substr(input.size() / 2, 200)) {
    state = model.Score(state, byte % model.Words().Size()).next;
    model.ScoreEnd(state);
  }
}

void ReadText(std::string_view input) { EstimateKneserNey(ReadSentences(Put("text", input)), 3); }

}  // namespace

std::vector<Parser> Parsers() {
  const std::string text = "u1 a b c a b\nu2 <s> b <unk> \xC3\xA9 a </s>\nu3 a b c\n";
  Parser models{"model", ReadModel, {}};
  for (const int order : {1, 2, 4}) {
    for (const char* name : {"seed.arpa", "seed.arpa.gz"}) {
      WriteArpa(EstimateKneserNey(ReadSentences(Put("text", text)), order).table, name);
      models.seeds.push_back(ReadFile(name));
    }
  }
  // As other toolkits prune them, with histories missing.
  models.seeds.emplace_back(
      "\\data\\\nngram 1=2\nngram 2=1\nngram 3=1\nngram 4=2\n\\1-grams:\n-1 a -1\n-1 b\n\\2-grams:\n-1 b b\n"
      "\\3-grams:\n-1 a b a -1\n\\4-grams:\n-1 a a a b\n-2 b a b a\n\\end\\\n");
  return {models, {"text", ReadText, {text}}};
}

}  // namespace senone
