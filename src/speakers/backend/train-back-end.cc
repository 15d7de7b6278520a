#include "src/speakers/backend/train-back-end.h"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/speakers/backend/estimate-plda.h"

namespace senone {
namespace {

int64_t ChooseLdaDim(std::optional<int64_t> wanted, const Embeddings& embeddings, int64_t speakers) {
  const int64_t dim = wanted.value_or(std::min({BackEndSettings::kUsualLdaDim, embeddings.dim, speakers - 1}));
  if (dim > embeddings.dim) {
    throw Error(fmt::format("{}: LDA cannot keep {} of {} dimensions", embeddings.name, dim, embeddings.dim));
  }
  if (dim >= speakers && dim < embeddings.dim) {
    fmt::print(stderr, "warning: {} speakers differ in at most {} dimensions, so LDA picks the other {} arbitrarily\n",
               speakers, speakers - 1, dim - speakers + 1);
  }
  return dim;
}

Projection EstimateProjection(Device& device, const Embeddings& embeddings, const SpeakerGroups& groups,
                              int64_t lda_dim) {
  const ProfileScope scope(device, "LDA");
  if (lda_dim == 0) return {embeddings.Mean(groups.rows), {}};
  const SpeakerStatistics statistics = GatherStatistics(device, embeddings, groups, {}, "LDA");
  const Diagonalization space = Diagonalize(statistics.between, statistics.within);
  return {statistics.mean, {lda_dim, embeddings.dim, CopyToHost(space.transform.RowRange(0, lda_dim))}};
}

}  // namespace

BackEnd TrainBackEnd(Device& device, const Embeddings& embeddings, const TextTable& utt2spk,
                     const BackEndSettings& settings) {
  const SpeakerGroups groups = GroupBySpeaker(embeddings, utt2spk);
  fmt::print(stderr, "embeddings:   {} of {} values\n", groups.rows.size(), embeddings.dim);
  fmt::print(stderr, "speakers:     {}, of whom {} have one embedding\n", groups.counts.size(),
             std::ranges::count(groups.counts, 1));
  const int64_t lda_dim = ChooseLdaDim(settings.lda_dim, embeddings, std::ssize(groups.counts));
  fmt::print(stderr, "LDA:          {}\n", lda_dim == 0 ? "none" : fmt::format("{} dimensions", lda_dim));

  BackEnd back_end;
  back_end.projection = EstimateProjection(device, embeddings, groups, lda_dim);
  const ProfileScope scope(device, "PLDA");
  back_end.plda = EstimatePlda(GatherStatistics(device, embeddings, groups, back_end.projection, "PLDA"), groups.counts,
                               settings.iterations);
  fmt::print(stderr, "PLDA:         {} iterations; speakers' variances from {:.3g} to {:.3g}\n", settings.iterations,
             back_end.plda.psi.front(), back_end.plda.psi.back());
  return back_end;
}

}  // namespace senone
