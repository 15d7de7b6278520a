#include "src/training/choose-tokens.h"

#include <algorithm>
#include <unordered_map>

#include "nnet/losses/ctc.h"
#include "src/tokens/letter-case.h"

namespace senone {
namespace {

/// Of the utterances. Past it, speech is too fast for a frame to each character.
constexpr double kMostCrowdedShare = 0.01;

TokenOptions OptionsFor(TokenKind kind) {
  TokenOptions options;
  options.kind = kind;
  return options;
}

std::optional<TokenSet> KeepTokens(const TokenSet& earlier, const TokenOptions& options, const TextList& transcripts) {
  if (options != TokenOptions{} && options != OptionsFor(earlier.Kind())) return std::nullopt;
  std::optional<TokenSet> covering = CoverInAnyCase(earlier, transcripts);
  // Without another lexicon there are no other phones. Utterances with words that it lacks are skipped.
  return covering || earlier.Kind() != TokenKind::kPhones ? covering : earlier;
}

/// For each token, the earlier one with its symbol, or else with that in another letter case.
std::vector<int32_t> MatchTokens(const TokenSet& tokens, const TokenSet& earlier) {
  std::unordered_map<std::string, int32_t> exact;
  std::unordered_map<std::string, int32_t> in_any_case;
  for (int32_t id = 0; id < earlier.Size(); ++id) {
    exact.emplace(earlier.Symbols()[id], id);
    in_any_case.emplace(ToLowerCase(earlier.Symbols()[id]), id);
  }
  std::vector<int32_t> sources;
  for (const std::string& symbol : tokens.Symbols()) {
    const auto alike = in_any_case.find(ToLowerCase(symbol));
    sources.push_back(exact.contains(symbol)       ? exact[symbol]
                      : alike == in_any_case.end() ? Head::kNewClass
                                                   : alike->second);
  }
  return sources;
}

/// The share of the examples that have fewer output frames than CTC needs. The tokens must encode them all.
double CrowdedShare(const TokenSet& tokens, const Network& network, const Examples& examples) {
  const auto crowded = [&](const Example& example) {
    return network.OutputFrames(example.AsRecorded().frames) <
           Ctc::FramesNeeded(tokens.Encode(examples.UtteranceOf(example).transcript.value()).value());
  };
  return static_cast<double>(std::ranges::count_if(examples.all, crowded)) / static_cast<double>(examples.all.size());
}

}  // namespace

TokenSet ChooseTokens(const TrainingData& data, const NetworkFile& file, Head& head) {
  const TextList training = data.training.examples.Transcripts();
  // The tokens must cover these too, or their loss would be undefined.
  const TextList validation = data.given_validation ? data.given_validation->examples.Transcripts() : TextList();
  TokenOptions options = data.request.tokens;
  const bool open = options == TokenOptions{};
  const TokenSet* earlier = data.initial ? std::get_if<TokenSet>(&data.initial->outputs) : nullptr;
  if (earlier != nullptr) {
    std::optional<TokenSet> kept = KeepTokens(*earlier, options, training + validation);
    head.kept = kept.has_value();
    if (kept) return *std::move(kept);
    // New words need not be few enough to be tokens.
    if (open && earlier->Kind() != TokenKind::kWords) options.kind = earlier->Kind();
  } else if (open && data.origin == Origin::kPublished) {
    options.kind = TokenKind::kCharacters;  // A few epochs teach few classes best.
  }

  TokenSet tokens = MakeTokens(options, training, validation);
  if (open && tokens.Kind() == TokenKind::kCharacters) {
    const Network network = data.LearningPart(file.Build(data.ModelFrontEnd().Dim(), tokens.Size()));
    const auto crowded = [&](const TokenSet& set) { return CrowdedShare(set, network, data.training.examples); };
    if (const double with_characters = crowded(tokens); with_characters > kMostCrowdedShare) {
      options.kind = TokenKind::kSubwords;
      TokenSet subwords = MakeTokens(options, training, validation);
      // More of them are longer, but have fewer examples each, so that is worth it only to save much of the corpus.
      for (options.subwords = 2 * subwords.Size();
           *options.subwords < 1000 && crowded(subwords) > 5 * kMostCrowdedShare; *options.subwords *= 2) {
        subwords = MakeTokens(options, training, validation);
      }
      // If subwords do not help, the transcripts are at fault, and those utterances are rightly skipped.
      if (crowded(subwords) <= with_characters / 2) tokens = std::move(subwords);
    }
  }
  if (earlier != nullptr) head.sources = MatchTokens(tokens, *earlier);
  return tokens;
}

}  // namespace senone
