#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/audio/audio.h"
#include "src/corpus/corpus.h"

namespace senone {

/// The reason names the file and the cause.
using FailureCallback = std::function<void(size_t utterance, const std::string& reason)>;

/// Which of an utterance's pieces this is.
struct PiecePlace {
  int64_t index = 0;
  bool is_last = true;
};
/// It gets at least one sample, at the recording's own rate.
using PieceCallback = std::function<void(size_t utterance, const Audio& audio, PiecePlace place)>;

/// Whether what is `left` of an utterance is too long to be its last piece, in any unit.
inline bool NeedsAnotherPiece(int64_t left, int64_t piece, int64_t overlap) { return 2 * (left - overlap) > 3 * piece; }

/// Decodes one recording, once, for some of its utterances.
class RecordingReader {
 public:
  /// `utterances` are indices into the corpus. Without `piece_seconds`, each gets one call of one callback.
  /// With it, memory is bounded: an utterance comes in pieces of that length, in order, of which the last may be half
  /// as long again or, after others, half as long. A failure may then follow pieces, and voids them. Each piece
  /// but the last goes on for `overlap_seconds` into the next.
  RecordingReader(const Corpus& corpus, std::span<const size_t> utterances, std::optional<double> piece_seconds,
                  double overlap_seconds);

  bool Done() const { return waiting_.empty(); }
  /// Decodes the length of a piece, or everything, and hands over what that completes.
  void Advance(const PieceCallback& on_audio, const FailureCallback& on_failure);

 private:
  struct Cursor {
    size_t utterance;
    int64_t samples_given = 0;
  };

  void Decode();
  /// Gives true if that ends the utterance.
  bool Serve(Cursor& cursor, const PieceCallback& on_audio, const FailureCallback& on_failure) const;
  double DecodedSeconds() const;
  /// Or the end of what is decoded.
  int64_t SampleAt(double seconds) const;
  int64_t PieceSamples() const;

  const Corpus* corpus_;
  std::optional<double> piece_seconds_;
  double overlap_seconds_;
  std::vector<Cursor> waiting_;
  std::optional<AudioStream> stream_;
  bool ended_ = false;
  /// The decoded samples that are still needed, from window_start_ on.
  Audio window_;
  int64_t window_start_ = 0;
};

/// One for each recording that `utterances` have, in the order in which they first come.
std::vector<RecordingReader> RecordingReaders(const Corpus& corpus, std::span<const size_t> utterances,
                                              std::optional<double> piece_seconds, double overlap_seconds = 0);

/// Reads all of `utterances`, as RecordingReader does. The callbacks run concurrently, but on one thread for a
/// recording, and recordings come in no fixed order.
void ForEachUtteranceAudio(const Corpus& corpus, std::vector<uint32_t> utterances, double piece_seconds,
                           const PieceCallback& on_audio, const FailureCallback& on_failure);

}  // namespace senone
