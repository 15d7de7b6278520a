#include "src/tokens/make-tokens.h"

#include <fmt/core.h>
#include <sentencepiece_trainer.h>

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

class MakingTokens : public testing::Test {
 protected:
  /// A model from SentencePiece's own trainer.
  std::filesystem::path UsersModel(std::string_view flags) const {
    std::string text;
    for (const std::string& transcript : transcripts_) text += transcript + "\n";
    EXPECT_TRUE(sentencepiece::SentencePieceTrainer::Train(
                    fmt::format("--input={} --model_prefix={}/users --hard_vocab_limit=false --minloglevel=2 {}",
                                dir_.Write("text", text).string(), dir_.Path().string(), flags))
                    .ok());
    return dir_.Path() / "users.model";
  }

  auto Making(std::vector<std::string> transcripts) {
    return [this, transcripts = std::move(transcripts)] { MakeTokens(options_, transcripts); };
  }

  TempDir dir_;
  TokenOptions options_;
  const std::vector<std::string> transcripts_{"THE CAT IS SITTING", "THE DOG IS BARKING", "THE KING ISN'T SINGING"};
};

TEST_F(MakingTokens, LearnsTheSubwordsAskedForSilentlyAndRepeatably) {
  options_.subwords = 25;
  testing::internal::CaptureStderr();
  const TokenSet tokens = MakeTokens(options_, transcripts_);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(tokens.Size(), 1 + 25);
  EXPECT_THAT(tokens.Symbols(), testing::IsSupersetOf({"▁THE", "ING"}));
  EXPECT_EQ(tokens.Spellings("THE").at(0).size(), 1);
  EXPECT_EQ(MakeTokens(options_, transcripts_).ToMetadata(), tokens.ToMetadata());
}

TEST_F(MakingTokens, AnyNumberOfSubwordsFitsAnyText) {
  options_.kind = TokenKind::kSubwords;
  for (const std::string& transcript : {std::string("A"), std::string("語"), std::string("▁"), std::string("<unk>"),
                                        "B " + std::string(70'000, 'A'), transcripts_[0]}) {
    for (const std::optional<int32_t> size : {std::optional<int32_t>(), {1}, {100'000}}) {
      options_.subwords = size;
      const TokenSet tokens = MakeTokens(options_, std::span(&transcript, 1));
      EXPECT_EQ(tokens.Decode(tokens.Encode(transcript).value()), transcript);
    }
  }
}

TEST_F(MakingTokens, SplitsWordsAsTheUsersModelDoes) {
  options_.subword_model = UsersModel("--vocab_size=40 --user_defined_symbols=<blk>");
  const TokenSet tokens = MakeTokens(options_, transcripts_);
  sentencepiece::SentencePieceProcessor processor;
  processor.LoadOrDie(options_.subword_model->string());
  for (const std::string& transcript : transcripts_) {
    const std::vector<int32_t> ids = tokens.Encode(transcript).value();
    std::vector<std::string> symbols(ids.size());
    std::ranges::transform(ids, symbols.begin(), [&](int32_t id) { return tokens.Symbols()[id]; });
    EXPECT_EQ(symbols, processor.EncodeAsPieces(transcript));
  }
}

TEST_F(MakingTokens, SpellsOutWhatTheUsersModelLacksOrWouldChange) {
  const std::string odd = "THE ＣAT 語";
  for (const char* flags : {"--vocab_size=40", "--vocab_size=300 --byte_fallback", "--add_dummy_prefix=false"}) {
    options_.subword_model = UsersModel(flags);
    const TokenSet tokens = MakeTokens(options_, transcripts_, std::span(&odd, 1));
    EXPECT_EQ(tokens.Decode(tokens.Encode(odd).value()), odd) << flags;
    std::string unknown;
    EXPECT_EQ(tokens.Encode("CAT話", &unknown), std::nullopt);
    EXPECT_EQ(unknown, "話");
  }
}

TEST_F(MakingTokens, NamesALetterCaseThatDiffers) {
  options_.lexicon = dir_.Write("lexicon", "GO G OW\n");
  EXPECT_EQ(MakeTokens(options_, std::vector<std::string>{"GO GO ON"}).Kind(), TokenKind::kPhones);
  EXPECT_THAT(Making({"go go on"}), ThrowsError("3 of the transcripts' 3 words, such as 'go'; it can spell 'GO'"));
  options_.lexicon.reset();
  options_.subword_model = UsersModel("");
  EXPECT_THAT(Making({"the"}), ThrowsError("it can spell 'THE', and letter case must match"));
}

TEST_F(MakingTokens, RefusesOptionsThatCannotWork) {
  const auto check = [&] { CheckTokenOptions(options_); };
  options_.kind = TokenKind::kPhones;
  EXPECT_THAT(check, ThrowsError("phones need a lexicon"));
  options_.subwords = 0;
  EXPECT_THAT(check, ThrowsError("is for subwords, but the tokens are phones"));
  options_.kind.reset();
  EXPECT_THAT(check, ThrowsError("from 1 to 100000, not 0"));
  options_.subword_model = dir_.Write("bpe.vocab", "<unk>\t0\n");
  EXPECT_THAT(check, ThrowsError("give the model or the number"));
  options_.subwords.reset();
  EXPECT_THAT(check, ThrowsError("bpe.vocab: not a SentencePiece model"));
}

}  // namespace
}  // namespace senone
