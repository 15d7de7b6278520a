#include "cudamatrix/profile/graph-record.h"

#include <cmath>
#include <numeric>

#include "cudamatrix/profile/profile.h"
#include "cudamatrix/profile/stopwatch.h"

namespace senone {
namespace {

double Sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// Whatever the marked graph takes beyond the plain one is the events' doing, and is the same for every call.
std::vector<double> OwnCalls(const GraphTally& graph) {
  std::vector<double> seconds(graph.operations.size());
  for (size_t call = 0; call < seconds.size(); ++call) seconds[call] = graph.parts.Mean(call);
  if (!graph.whole.HasSample()) return seconds;
  const double overhead = Per(Sum(seconds) - graph.whole.Mean(), static_cast<double>(seconds.size()));
  for (double& call : seconds) call = WithoutOverhead(call, overhead);
  return seconds;
}

const GraphTally& NearestTimedKin(const GraphTally& graph, std::span<const std::shared_ptr<GraphRecord>> graphs) {
  const auto distance = [&](const GraphTally& kin) { return std::abs(kin.whole.Mean() - graph.whole.Mean()); };
  const GraphTally* nearest = nullptr;
  for (const auto& record : graphs) {
    const GraphTally& other = record->tally;
    if (!other.parts.HasWarmSample() || other.operations != graph.operations) continue;
    if (nearest == nullptr || distance(other) < distance(*nearest)) nearest = &other;
  }
  return nearest != nullptr ? *nearest : graph;
}

}  // namespace

std::vector<double> EstimateCalls(const GraphTally& graph, std::span<const std::shared_ptr<GraphRecord>> graphs) {
  if (!graph.whole.HasSample()) return OwnCalls(graph);
  std::vector<double> seconds = OwnCalls(graph.parts.HasWarmSample() ? graph : NearestTimedKin(graph, graphs));
  const double scale = Per(graph.whole.Mean(), Sum(seconds));
  for (double& call : seconds) call *= scale;
  return seconds;
}

}  // namespace senone
