#include "src/decoding/transcript-format.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include <fmt/format.h>

namespace senone {
namespace {

/// The key of a Kaldi table need not be UTF-8.
std::string Quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::vector<size_t> OrderOfTranscripts(TranscriptFormat format, const Corpus& corpus) {
  std::vector<size_t> order = AllUtterances(corpus);
  if (format != TranscriptFormat::kCtm || corpus.stored) return order;
  std::ranges::stable_sort(order, {}, [&](size_t index) {
    const Utterance utterance = corpus[index];
    return std::pair(corpus.RecordingOf(utterance).key, utterance.start_seconds);
  });
  return order;
}

std::string FormatTranscript(TranscriptFormat format, const Corpus& corpus, const Transcript& transcript) {
  const Utterance utterance = corpus[transcript.utterance];
  const std::vector<TimedWord>& words = transcript.results.front();
  if (format == TranscriptFormat::kText)
    return fmt::format("{}{}{}\n", utterance.key, words.empty() ? "" : " ", JoinWords(words));

  const std::string_view recording = corpus.RecordingOf(utterance).key;
  // Rounded first, so that a start and a duration add up to the end.
  const auto seconds = [&](int64_t frame) {
    return std::round(1000 * (utterance.start_seconds + transcript.clock.SecondsAt(frame))) / 1000;
  };
  std::string text;
  const auto out = std::back_inserter(text);
  if (format == TranscriptFormat::kCtm) {
    for (const TimedWord& word : words) {
      fmt::format_to(out, "{} 1 {:.3f} {:.3f} {} {:.3f}\n", recording, seconds(word.begin),
                     seconds(word.end) - seconds(word.begin), word.text, word.confidence);
    }
    return text;
  }
  fmt::format_to(out, R"({{"key":{},"recording":{},"start":{:.3f},"end":{:.3f},"text":{},"words":[)",
                 Quoted(utterance.key), Quoted(recording), utterance.start_seconds,
                 utterance.start_seconds + transcript.clock.duration, Quoted(JoinWords(words)));
  for (const TimedWord& word : words) {
    fmt::format_to(out, R"({}{{"word":{},"start":{:.3f},"end":{:.3f},"confidence":{:.3f}}})",
                   &word == words.data() ? "" : ",", Quoted(word.text), seconds(word.begin), seconds(word.end),
                   word.confidence);
  }
  return text + "]}\n";
}

}  // namespace senone
