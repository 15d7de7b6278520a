#include "src/nnet1/training/utterance-source.h"

#include <fmt/core.h>

#include <algorithm>

namespace senone {
namespace {

/// Together they hold about two of the shuffler's usual buffers on a GPU, so that a refill never waits for the disk.
constexpr int kGpuParcels = 10;
constexpr int kCpuParcels = 3;

}  // namespace

UtteranceSource::UtteranceSource(const TrainingTables& tables, const Nnet1Model& transform, int64_t dim,
                                 int64_t classes, Device& device, std::optional<LengthGroupLimits> groups)
    : transform_(transform, {.identity_dim = dim}, device, ElementType::kFloat),
      engine_(transform_.network(), transform_.parameters, nullptr),
      parcel_rows_(device.properties().is_gpu ? 8192 : 1024),
      reader_(tables, transform_.network().input().dim, classes),
      empty_(kGpuParcels),
      filled_(kGpuParcels) {
  if (this->dim() != dim)
    throw Error(fmt::format("the feature transform gives {} columns but the model takes {}", this->dim(), dim));
  if (groups) groups_.emplace(reader_, *groups);
  for (int i = device.properties().is_gpu ? kGpuParcels : kCpuParcels; i > 0; --i)
    empty_.Push(std::make_unique<Parcel>(transform_.network(), device));
  reading_ = std::async(std::launch::async, &UtteranceSource::ReadParcels, this);
}

UtteranceSource::~UtteranceSource() {
  empty_.Close();
  filled_.Close();
}

bool UtteranceSource::Fill(Parcel& parcel) {
  std::vector<int64_t> frames;
  for (int64_t rows = 0; rows < parcel_rows_; rows += frames.back()) {
    if (parcel.utterances.size() == frames.size()) parcel.utterances.emplace_back();
    LabelledUtterance& utterance = parcel.utterances[frames.size()];
    if (!(groups_ ? groups_->Next(utterance) : reader_.Next(utterance))) break;
    frames.push_back(utterance.features.rows);
  }
  if (frames.empty()) return false;
  // A GPU takes wide features faster than one thread can both read and copy them.
  parcel.copied =
      std::async(device().properties().is_gpu ? std::launch::async : std::launch::deferred, [&parcel, frames] {
        parcel.batch.Arrange(frames);
        for (size_t i = 0; i < frames.size(); ++i)
          std::ranges::copy(parcel.utterances[i].features.values, parcel.batch.Features(i).begin());
      });
  return true;
}

void UtteranceSource::ReadParcels() {
  const Channel<std::unique_ptr<Parcel>>::Closer closer(filled_);
  while (std::optional<std::unique_ptr<Parcel>> parcel = empty_.Pop()) {
    if (!Fill(**parcel) || !filled_.Push(*std::move(parcel))) return;
  }
}

std::optional<TransformedUtterance> UtteranceSource::Next() {
  if (current_ == nullptr || position_ == current_->batch.size()) {
    if (current_ != nullptr) empty_.Push(std::move(current_));
    current_ = filled_.Pop().value_or(nullptr);
    if (current_ == nullptr) {
      if (reading_.valid()) reading_.get();
      return std::nullopt;
    }
    current_->copied.get();
    position_ = 0;
    // Growing parcel by parcel would lay out and clear the buffers many times.
    if (2 * current_->batch.shape().rows > parcel_rows_)
      engine_.Reserve(current_->batch.shape().Union({.rows = parcel_rows_ + 2048}));
    const ProfileScope scope(device(), "transform");
    engine_.Load(current_->batch);
    engine_.Run();
  }
  const RowSpan rows = current_->batch.OutputRows(position_);
  const LabelledUtterance& utterance = current_->utterances[position_++];
  return TransformedUtterance{engine_.Output().As<float>().RowRange(rows.begin, rows.size()), utterance.labels,
                              utterance.ends_batch};
}

}  // namespace senone
