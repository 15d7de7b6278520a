#include "src/speakers/backend/speaker-statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/packed/covariance.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/packed-products.h"
#include "src/speakers/backend/projector.h"

namespace senone {
namespace {

/// Adds each embedding to `total` and to its speaker's row of `sums`. A speaker may straddle batches.
void Accumulate(const Embeddings& embeddings, const SpeakerGroups& groups, const Projector& project,
                CovarianceAccumulator& total, Rows sums) {
  int64_t speaker = 0;
  int32_t left_of_speaker = groups.counts.front();
  for (std::span<const int32_t> rest = groups.rows; !rest.empty();) {
    const auto size = static_cast<int32_t>(std::min(kEmbeddingBatchRows, std::ssize(rest)));
    std::vector<RowSpan> spans;
    for (int32_t begin = 0; begin < size; begin = spans.back().end) {
      if (left_of_speaker == 0) left_of_speaker = groups.counts[++speaker];
      spans.push_back({begin, std::min(begin + left_of_speaker, size)});
      left_of_speaker -= spans.back().size();
    }
    const CuMatrix<double> batch = project(embeddings, rest.first(size));
    total.Add(batch);
    AddSpanSums(batch, spans, sums.RowRange(speaker + 1 - std::ssize(spans), std::ssize(spans)));
    rest = rest.subspan(size);
  }
}

/// Multiplies each speaker's row by a power of their count.
void ScaleByCounts(const SpeakerGroups& groups, double power, Rows x) {
  std::vector<double> scales;
  for (const int32_t count : groups.counts) scales.push_back(std::pow(count, power));
  MulRowsVec(CuVector<double>(*x.device(), scales), x);
}

}  // namespace

SpeakerStatistics GatherStatistics(Device& device, const Embeddings& embeddings, const SpeakerGroups& groups,
                                   const Projection& projection, std::string_view stage) {
  const int64_t dim = projection.OutputDim(embeddings.dim);
  const int64_t speakers = std::ssize(groups.counts);
  CovarianceAccumulator total(device, dim);
  SpeakerStatistics result{{}, {device, speakers, dim}, Covariance(device, dim), Covariance(device, dim)};
  Accumulate(embeddings, groups, Projector(device, embeddings.dim, projection), total, result.speaker_means);
  ScaleByCounts(groups, -1, result.speaker_means);
  result.mean = CopyToHost(total.mean());

  const CuMatrix<double> offsets(device, speakers, dim, Contents::kUndefined);
  Copy(result.speaker_means, offsets);
  AddToRows(-1, total.mean(), offsets);
  ScaleByCounts(groups, 0.5, offsets);
  AddMat2(1 / static_cast<double>(total.count()), offsets, kTrans, 0, result.between);
  total.GetCovariance(result.within);
  const double total_variance = Trace(result.within);
  AddPacked(-1, result.between, 1, result.within);

  // Below this share of the whole variance, that subtraction leaves little but rounding.
  constexpr double kLeastWithinShare = 1e-6;
  if (const int64_t raised = FloorEigenvalues(kLeastWithinShare * total_variance, result.within); raised > 0) {
    fmt::print(stderr, "warning: {}: the covariance within speakers has rank {} of {}; eigenvalues floored: {}\n",
               stage, dim - raised, dim, raised);
  }
  return result;
}

}  // namespace senone
