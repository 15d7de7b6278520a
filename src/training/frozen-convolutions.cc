#include "src/training/frozen-convolutions.h"

#include <algorithm>
#include <utility>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/elementwise.h"

namespace senone {
namespace {

/// The first layer's output is far larger than the audio, and a CPU is fastest while that stays in its cache.
double BatchSeconds(const Device& device) { return device.properties().is_gpu ? 120 : 5; }

}  // namespace

FrozenConvolutions::FrozenConvolutions(Model& model, const std::filesystem::path& folder)
    : batch_rows_(model.front_end.FramesIn(BatchSeconds(model.parameters.device()))),
      network_(model.network.UpTo(OutputIn(model.network))),
      engine_(network_, model.parameters, nullptr),
      batch_(network_, nullptr, model.parameters.device()),
      waveforms_(folder, FeatureStore::Coding::kFloat, model.front_end.Dim()) {}

int FrozenConvolutions::OutputIn(const Network& network) {
  if (const std::optional<int> value = network.Find("features")) return *value;
  throw Error("a network that takes the waveform can be fine-tuned only after a layer named 'features'");
}

FrontEnd FrozenConvolutions::DescribeOutput(const Model& model) {
  const Value& output = model.network.values()[OutputIn(model.network)];
  FbankOptions timing;
  timing.frame_shift_ms =
      static_cast<float>(1000 * model.front_end.SecondsIn(model.network.framings()[output.framing].period));
  return {.fbank = Fbank(timing),
          .subtract_utterance_mean = false,
          .mean = std::vector<float>(output.dim, 0),
          .scale = std::vector<float>(output.dim, 1),
          .stored_dim = output.dim};
}

void FrozenConvolutions::Add(size_t utterance, double seconds, int version, FeatureMatrix rows) {
  const FeatureStore::Entry entry = waveforms_.Reserve(rows.rows);
  waveforms_.Write(entry, std::move(rows));
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({utterance, seconds, version, entry});
}

void FrozenConvolutions::Apply(const Versions& versions, FeatureStore& store, std::vector<Example>& examples) {
  std::ranges::sort(waiting_, {}, [](const Waveform& one) { return std::pair(one.utterance, one.version); });
  std::vector<FeatureStore::Entry> places;
  std::vector<int64_t> rows;
  bool too_short = false;
  for (const Waveform& waveform : std::exchange(waiting_, {})) {
    if (waveform.version == 0) {
      const int64_t frames = network_.OutputFrames(waveform.rows.frames);
      too_short = frames == 0;
      if (!too_short) examples.push_back(versions.NewExample(waveform.utterance, waveform.seconds, frames, store));
    }
    if (too_short) continue;
    waiting_.push_back(waveform);
    places.push_back(versions.PlaceOf(examples.back(), waveform.version));
    rows.push_back(std::max(waveform.rows.frames, network_.FewestFrames()));
  }
  for (const auto [first, count] : CutIntoBatches(network_, rows, batch_rows_)) {
    batch_.Arrange(std::span(rows).subspan(first, count));
    for (size_t i = 0; i < count; ++i) {
      const FeatureStore::Entry& waveform = waiting_[first + i].rows;
      const std::span<float> samples = batch_.Features(i).first(waveform.frames * network_.input().dim);
      waveforms_.Read(waveform, samples);
      RepeatToFill(batch_.Features(i), samples.size());
    }
    engine_.Load(batch_);
    engine_.Run();
    const ConstTensorView output = engine_.Output();
    const CuMatrix<float> widened(*output.device(), output.rows(), output.cols(), Contents::kUndefined);
    Convert(output, widened);
    const std::vector<float> values = CopyToHost(widened);
    const int64_t dim = output.cols();
    for (size_t i = 0; i < count; ++i) {
      const RowSpan own = batch_.OutputRows(i);
      store.Write(places[first + i],
                  {own.size(), dim, {values.begin() + own.begin * dim, values.begin() + own.end * dim}});
    }
  }
  waveforms_.Clear();
  waiting_.clear();
}

}  // namespace senone
