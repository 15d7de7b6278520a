#include "src/extraction/extract-features.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/extraction/kaldi-resample.h"
#include "src/extraction/run-in-order.h"
#include "src/io/kaldi-log.h"
#include "src/tables/random-access-table-reader.h"
#include "src/tables/table-writer.h"
#include "src/tables/wave.h"

namespace senone {
namespace {

/// One thread writes, and more than these would only wait for it, each holding a recording.
constexpr int kMostThreads = 8;

/// Objects that threads share, each made when it is first asked for.
template <class Key, class Object>
class SharedByKey {
 public:
  template <class... Arguments>
  const Object& Get(Key key, const Arguments&... arguments) {
    const std::scoped_lock lock(mutex_);
    return objects_.try_emplace(key, arguments...).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Object> objects_;
};

class Extractor {
 public:
  /// `durations` may be null.
  Extractor(const ExtractionRequest& request, TableWriter& features, TableWriter* durations)
      : request_(request), features_(features), durations_(durations), waves_(request.waves) {
    FbankFor(request.warps.empty() ? request.variant.warp.factor : 1);  // Bad options fail before any audio is read.
    if (!request.warps.empty()) warps_.emplace(request.warps);
    if (!request.speakers.empty()) speakers_.emplace(request.speakers);
  }

  ExtractionCounts Run() {
    RunInOrder(std::min(omp_get_max_threads(), kMostThreads),
               [this] { return waves_.script() != nullptr ? NextInScript() : NextInArchive(); });
    return counts_;
  }

 private:
  /// The job reads the audio, so that a script's commands run side by side.
  Job NextInScript() {
    const std::vector<Script::Entry>& entries = waves_.script()->Entries();
    if (next_entry_ == entries.size()) return nullptr;
    const Script::Entry& entry = entries[next_entry_++];
    return [this, &entry, warp = WarpOf(entry.key)]() -> JobEnding {
      ObjectReader objects;
      Wave wave;
      if (!waves_.ReadScriptEntry(entry, objects, wave)) return [] {};
      return Extract(entry.key, warp, wave);
    };
  }

  Job NextInArchive() {
    Wave wave;
    if (!waves_.Next(wave)) return nullptr;
    return [this, key = waves_.Key(), warp = WarpOf(waves_.Key()), wave = std::move(wave)]() mutable {
      return Extract(key, warp, wave);
    };
  }

  std::optional<float> WarpOf(const std::string& key) {
    if (!warps_) return request_.variant.warp.factor;
    const std::string* owner = speakers_ ? speakers_->Find(key) : &key;
    if (owner == nullptr) throw Error(fmt::format("{}: has no speaker for '{}'", request_.speakers, key));
    const float* warp = warps_->Find(*owner);
    return warp == nullptr ? std::nullopt : std::optional(*warp);
  }

  const Fbank& FbankFor(float warp) {
    if (!std::isnormal(warp) || warp < 0) throw Error(fmt::format("the warp factor is {}", warp));
    FbankVariant variant = request_.variant;
    variant.warp.factor = warp;
    return fbanks_.Get(warp, request_.fbank, variant);
  }

  JobEnding Extract(const std::string& key, std::optional<float> warp, Wave& wave) {
    CheckWhole(key, wave);
    try {
      if (!warp) throw Error(fmt::format("{} has no warp factor for it", request_.warps));
      return [this, key, seconds = wave.Seconds(), features = Compute(key, *warp, wave)]() mutable {
        Store(key, seconds, std::move(features));
      };
    } catch (const Error& error) {
      return [this, message = fmt::format("no features for '{}': {}", key, error.what())] {
        ++counts_.read;
        KaldiWarning(message);
      };
    }
  }

  /// A file's header is often only a converter's estimate, but an archive that ends early has lost its other entries.
  void CheckWhole(const std::string& key, const Wave& wave) const {
    if (std::ssize(wave.samples) == wave.promised_samples) return;
    const std::string message = fmt::format("{}: key '{}': the input ends after {} of the {} samples", waves_.Name(),
                                            key, wave.samples.size(), wave.promised_samples);
    if (waves_.specifier().archive && !waves_.specifier().permissive) throw Error(message);
    KaldiWarning(message);
  }

  FeatureMatrix Compute(const std::string& key, float warp, Wave& wave) {
    if (wave.Seconds() < request_.least_seconds) {
      throw Error(fmt::format("it lasts {} s but --min-duration is {}", wave.Seconds(), request_.least_seconds));
    }
    if (request_.channel >= wave.channels) {
      throw Error(fmt::format("--channel is {} but its channels are 0 to {}", request_.channel, wave.channels - 1));
    }
    if (request_.channel < 0 && wave.channels > 1) {
      KaldiWarning(
          fmt::format("'{}' has {} channels and --channel is not given; taking the first", key, wave.channels));
    }
    wave.KeepChannel(std::max(request_.channel, 0));
    const Fbank& fbank = FbankFor(warp);
    const uint64_t seed = std::hash<std::string>()(key);
    FeatureMatrix features = wave.sample_rate == request_.fbank.sample_rate
                                 ? fbank.ComputeSeeded(std::span<const int16_t>(wave.samples), seed)
                                 : fbank.ComputeSeeded(std::span<const float>(Resampled(wave)), seed);
    if (request_.subtract_mean) SubtractSlidingMean(features.rows, features);
    return features;
  }

  std::vector<float> Resampled(const Wave& wave) {
    const int rate = request_.fbank.sample_rate;
    const bool down = wave.sample_rate > rate;
    if (!(down ? request_.allow_downsampling : request_.allow_upsampling)) {
      throw Error(fmt::format("its rate is {} Hz but --sample-frequency is {}; --allow-{}sample=true converts it",
                              wave.sample_rate, rate, down ? "down" : "up"));
    }
    return resamplers_.Get(wave.sample_rate, wave.sample_rate, rate).Apply(wave.samples);
  }

  void Store(const std::string& key, float seconds, FeatureMatrix features) {
    HostMatrix<float> matrix{features.rows, features.cols, std::move(features.values)};
    if (request_.write_htk) {
      const int kind = (request_.variant.cepstra ? HtkFeatures::kMfcc : HtkFeatures::kFbank) |
                       (request_.variant.use_energy ? HtkFeatures::kWithEnergy : HtkFeatures::kWithC0);
      const auto period = std::lround(request_.fbank.frame_shift_ms * HtkFeatures::kTicksPerMillisecond);
      features_.Add(key, HtkFeatures{std::move(matrix), static_cast<int32_t>(period), static_cast<uint16_t>(kind)});
    } else {
      features_.Add(key, matrix);
    }
    if (durations_ != nullptr) durations_->Add(key, seconds);
    ++counts_.written;
    if (++counts_.read % 10 == 0) KaldiLog(fmt::format("Processed {} utterances", counts_.read));
    KaldiVlog(2, fmt::format("Processed features for key {}", key));
  }

  const ExtractionRequest& request_;
  TableWriter& features_;
  TableWriter* durations_;
  TableReader waves_;
  size_t next_entry_ = 0;
  std::optional<RandomAccessTableReader<float>> warps_;
  std::optional<RandomAccessTableReader<std::string>> speakers_;
  SharedByKey<float, Fbank> fbanks_;
  SharedByKey<int, KaldiResampler> resamplers_;
  ExtractionCounts counts_;
};

}  // namespace

ExtractionCounts ExtractFeatures(const ExtractionRequest& request) {
  if (!request.speakers.empty() && request.warps.empty()) throw Error("--utt2spk has no use without --vtln-map");
  ExtractionCounts counts;
  WriteTables(request.features, request.durations, [&](TableWriter& features, TableWriter* durations) {
    counts = Extractor(request, features, durations).Run();
  });
  return counts;
}

}  // namespace senone
