#include "nnet/losses/loss.h"

#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

struct TotalsProgram {
  const float* losses;
  int count;
  const int32_t* label_count;
  LossTotals* totals;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    const float loss = team.Sum(count, [](int, float value) { return value; }, losses);
    if (!team.IsLeader()) return;
    totals->loss += loss;
    totals->labels += *label_count;
  }
};

}  // namespace

int32_t Loss::CountLabels(Labels labels, int64_t classes) const {
  for (const int32_t label : labels) {
    if (label < 0 || label >= classes)
      throw Error("label " + std::to_string(label) + " is outside the network's " + std::to_string(classes) +
                  " classes");
  }
  return static_cast<int32_t>(labels.size());
}

void Loss::AddToTotals(const LossPass& pass, const float* losses, int64_t count) {
  RunTeams(*pass.logits.device(), {"Loss.totals", static_cast<double>(count) * sizeof(float)}, {1, count / 8, count},
           TotalsProgram{losses, static_cast<int>(count), pass.label_count, pass.totals});
}

}  // namespace senone
