#include "src/training/example-maker.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "src/corpus/utterance-audio.h"
#include "src/inference/model-input.h"
#include "src/training/digest.h"

namespace senone {
namespace {

/// The disk holds the waveforms of only this many utterances, while they wait for the convolutions.
constexpr size_t kWaveformsAtOnce = 1024;

/// The digests of utterances are summed, so that their order does not matter.
Digest DigestOf(size_t number) { return Digest().Add<size_t>({&number, 1}); }

class ExampleMaker {
 public:
  ExampleMaker(const Extraction& extraction, const FrontEnd& front_end, FeatureStore& store, SkipLog& skips,
               Examples& examples)
      : extraction_(extraction),
        versions_(extraction.versions),
        front_end_(front_end),
        corpus_(*examples.corpus),
        store_(store),
        skips_(skips),
        examples_(examples),
        skipped_(corpus_.size()) {}

  SpeechSummary Run() {
    std::vector<uint32_t> usable;
    usable.reserve(corpus_.size());
    for (size_t index = 0; index < corpus_.size(); ++index) {
      const std::optional<std::string> flaw = extraction_.find_flaw(corpus_[index]);
      flaw ? Skip(index, *flaw) : usable.push_back(index);
    }
    examples_.all.reserve(usable.size());
    if (extraction_.sharers != nullptr) KeepOwnShare(usable);
    if (corpus_.stored) {
      ReadFeatures(std::move(usable));
    } else if (extraction_.convolutions == nullptr) {
      ReadAudio(std::move(usable));
    } else {
      ReadThroughConvolutions(std::move(usable));
    }
    if (extraction_.sharers != nullptr) AddOthersShares(*extraction_.sharers);
    examples_.Sort();
    for (const Example& example : examples_.all) skipped_[example.utterance] = true;
    for (size_t index = 0; index < corpus_.size(); ++index) {
      if (!skipped_[index])
        Skip(index, front_end_.speech_only ? "no speech was found in it" : "it is too short for a frame");
    }
    return summary_;
  }

 private:
  using Skips = std::vector<std::pair<size_t, std::string>>;

  /// An utterance whose last piece has not come.
  struct Unfinished {
    double seconds = 0;
    /// These two for each piece. One with no speech has no frames.
    std::vector<Example> pieces;
    std::vector<EnergySummary> energies;
  };

  void Skip(size_t index, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    skipped_[index] = true;
    unfinished_.erase(index);
    skips_.Skip(corpus_[index].key, reason);
    if (own_skips_) own_skips_->emplace_back(index, reason);
  }

  /// Neighbours stay together, since they may be segments of one recording.
  void KeepOwnShare(std::vector<uint32_t>& usable) {
    const auto [rank, count] = extraction_.sharers->in_machine();
    const int64_t size = std::ssize(usable);
    usable = std::vector(usable.begin() + size * rank / count, usable.begin() + size * (rank + 1) / count);
    own_skips_.emplace();
  }

  void AddOthersShares(const Ranks& ranks) {
    const auto bytes = std::as_bytes(std::span(examples_.all));
    const std::vector<std::string> examples =
        ranks.GatherInMachine({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    // Not as text, since a path need not be UTF-8.
    std::string own;
    nlohmann::json::to_cbor({summary_.highest_rate, summary_.digest, std::exchange(own_skips_, {}).value()}, own);
    const std::vector<std::string> rest = ranks.GatherInMachine(own);
    for (int rank = 0; rank < std::ssize(rest); ++rank) {
      if (rank == ranks.in_machine().rank) continue;
      const size_t before = examples_.all.size();
      examples_.all.resize(before + examples[rank].size() / sizeof(Example));
      std::ranges::copy(examples[rank], reinterpret_cast<char*>(examples_.all.data() + before));
      const auto [rate, digest, skips] = nlohmann::json::from_cbor(rest[rank]).get<std::tuple<int, uint32_t, Skips>>();
      summary_ = {std::max(summary_.highest_rate, rate), summary_.digest + digest};
      for (const auto& [index, reason] : skips) Skip(index, reason);
    }
  }

  void SkipAsLong(size_t index, double seconds) {
    Skip(index, fmt::format("it lasts {:.0f} s and training takes up to {} s; cut it with {}", seconds,
                            Example::kMaxSeconds, corpus_.stored ? "ranges in feats.scp" : "segments"));
  }

  void ReadFeatures(std::vector<uint32_t> usable) {
    const std::vector<size_t> utterances(usable.begin(), usable.end());
    usable = std::vector<uint32_t>();
    const auto on_features = [&](size_t index, FeatureMatrix features, const std::vector<bool>& speech) {
      summary_.digest += DigestOf(index).Add<float>(features.values).value() + std::ranges::count(speech, true);
      const double seconds = front_end_.SecondsIn(features.rows);
      if (seconds > Example::kMaxSeconds) return SkipAsLong(index, seconds);
      if (std::ranges::count(speech, true) > 0)
        examples_.all.push_back(Store(index, seconds, front_end_.Prepare(std::move(features), speech)));
    };
    ForEachStoredUtterance(corpus_, utterances, StoredOptionsFor(front_end_, extraction_.piece_seconds), on_features,
                           std::bind_front(&ExampleMaker::Skip, this));
  }

  void ReadAudio(std::vector<uint32_t> utterances) {
    // An utterance is whole up to a piece and a half.
    ForEachUtteranceAudio(corpus_, std::move(utterances),
                          extraction_.piece_seconds.value_or(Example::kMaxSeconds / 1.5),
                          std::bind_front(&ExampleMaker::TakeAudio, this), std::bind_front(&ExampleMaker::Skip, this));
  }

  void ReadThroughConvolutions(std::vector<uint32_t> usable) {
    // Else each group might decode every recording.
    std::ranges::stable_sort(usable, {}, [&](uint32_t index) { return corpus_.RecordingOf(corpus_[index]).key; });
    for (std::span rest(usable); !rest.empty(); rest = rest.subspan(std::min(kWaveformsAtOnce, rest.size()))) {
      ReadAudio({rest.begin(), rest.begin() + std::min(kWaveformsAtOnce, rest.size())});
      extraction_.convolutions->Apply(versions_, store_, examples_.all);
    }
  }

  Example Store(size_t index, double seconds, FeatureMatrix features) {
    const Example example = versions_.NewExample(index, seconds, features.rows, store_);
    store_.Write(example.AsRecorded(), std::move(features));
    return example;
  }

  /// Threads call it at once.
  void TakeAudio(size_t index, const Audio& audio, PiecePlace place) {
    const Utterance utterance = corpus_[index];
    const AudioSource source = corpus_.RecordingOf(utterance).source.value();
    const bool is_file = source.kind == AudioSource::Kind::kFile;
    // A command may add dither, and so give other samples each time.
    const uint32_t digest = (is_file ? DigestOf(index).Add<float>(audio.samples)
                                     : DigestOf(index + audio.samples.size()).Add<char>(source.location))
                                .value();
    std::unique_lock lock(mutex_);
    summary_ = {std::max(summary_.highest_rate, audio.sample_rate), summary_.digest + digest};
    Unfinished& own = unfinished_[index];
    lock.unlock();

    own.seconds += audio.Seconds();
    const bool whole = place.index == 0 && place.is_last;
    if (!whole && !extraction_.piece_seconds) {
      if (place.is_last) SkipAsLong(index, own.seconds);
      return;
    }
    std::error_code ignored;
    const bool defer = whole && is_file && utterance.start_seconds == 0 && versions_.Count() > 1 &&
                       extraction_.sharers == nullptr && std::filesystem::is_regular_file(source.location, ignored);
    own.pieces.push_back(StorePiece(index, audio, place, defer, own.energies.emplace_back()));
    if (!place.is_last) return;

    // Some pieces are speech only by a threshold of their own.
    const std::vector<int64_t> limits = LimitSpeechFrames(own.energies);
    lock.lock();
    for (size_t i = 0; i < limits.size(); ++i) {
      if (own.pieces[i].frames > 0 && limits[i] >= own.pieces[i].frames / 10) examples_.all.push_back(own.pieces[i]);
    }
    unfinished_.erase(index);
  }

  /// The example has no frames if the audio has no speech, or waits for the convolutions.
  Example StorePiece(size_t index, const Audio& audio, PiecePlace place, bool defer, EnergySummary& energies) {
    const std::vector<float> samples = front_end_.Resampled(audio);
    const std::vector<bool> speech = front_end_.FindSpeech(samples, &energies);
    if (std::ranges::count(speech, true) == 0) return {};
    FeatureMatrix recorded = front_end_.Compute(samples, speech);
    if (FrozenConvolutions* const convolutions = extraction_.convolutions) {
      const auto add = [&](int version, FeatureMatrix rows) {
        convolutions->Add(index, audio.Seconds(), version, std::move(rows));
      };
      add(0, std::move(recorded));
      versions_.ComputeOthers(audio, index, place.index, front_end_, add);
      return {};
    }
    Example example = Store(index, audio.Seconds(), std::move(recorded));
    example.deferred = defer;
    if (defer) return example;
    versions_.ComputeOthers(audio, index, place.index, front_end_, [&](int version, FeatureMatrix features) {
      store_.Write(versions_.PlaceOf(example, version), std::move(features));
    });
    return example;
  }

  const Extraction& extraction_;
  const Versions& versions_;
  const FrontEnd& front_end_;
  const Corpus& corpus_;
  FeatureStore& store_;
  SkipLog& skips_;
  /// For the members below.
  std::mutex mutex_;
  Examples& examples_;
  std::vector<bool> skipped_;
  std::unordered_map<size_t, Unfinished> unfinished_;
  SpeechSummary summary_;
  /// While it reads a share, for the other ranks.
  std::optional<Skips> own_skips_;
};

}  // namespace

SpeechSummary MakeExamples(const Extraction& extraction, const FrontEnd& front_end, FeatureStore& store, SkipLog& skips,
                           Examples& examples) {
  return ExampleMaker(extraction, front_end, store, skips, examples).Run();
}

}  // namespace senone
