#include "src/nnet1/forward-table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <future>
#include <span>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/work-aside.h"
#include "nnet/engine.h"
#include "nnet/output-timing.h"
#include "src/io/channel.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/feature-checks.h"
#include "src/tables/table-reader.h"
#include "src/tables/table-writer.h"

namespace senone {
namespace {

/// How long a batch waits to fill up, so that a slow source does not starve whoever reads the results.
constexpr std::chrono::milliseconds kLongestWait{500};

struct Utterance {
  std::string key;
  HostMatrix<float> features;
};

/// A batch's scores, in host memory once `arrived` is reached: its rows, and then each row's fault.
struct Results {
  std::vector<std::string> keys;
  std::vector<int64_t> input_frames;
  std::vector<RowSpan> spans;
  int64_t rows = 0;
  int64_t cols = 0;
  MemoryPool::Block memory;
  std::unique_ptr<Event> arrived;

  int64_t Size() const { return rows * (cols + 1); }
  float* Data() const { return reinterpret_cast<float*>(memory.get()); }
};

bool IsRecurrent(const ForwardJob& job) {
  return std::ranges::any_of(job.stages, [](const ForwardStage& stage) { return stage.network.IsRecurrent(); });
}

int64_t RowsPerBatch(const ForwardJob& job) {
  int64_t widest = 1;
  for (const ForwardStage& stage : job.stages) {
    for (const Value& value : stage.network.values()) widest = std::max(widest, value.dim);
  }
  if (job.stages.front().parameters.device().properties().is_gpu) return std::clamp((32 << 20) / widest, 2048L, 32768L);
  // A CPU gains by staying near its cache, but a recurrent layer's products have only a row for each utterance.
  return IsRecurrent(job) ? 6144 : 1536;
}

void CheckFeatures(const ForwardJob& job, const HostMatrix<float>& features) {
  CheckFeatureValues(features, job.stages.front().network.input().dim);
  int64_t frames = features.rows;
  for (const ForwardStage& stage : job.stages) frames = frames == 0 ? 0 : stage.network.OutputFrames(frames);
  if (frames == 0) throw Error(fmt::format("{} frames are too few for the model", features.rows));
}

void ReadUtterances(const ForwardJob& job, const ForwardSource& source, Channel<Utterance>& utterances) {
  const Channel<Utterance>::Closer closer(utterances);
  source.read([&](const std::string& key, HostMatrix<float> features) {
    const int64_t weight = features.rows + 1;
    if (features.rows > 0) {
      WithErrorLabel(fmt::format("{}: key '{}'", source.name, key), [&] {
        CheckFeatures(job, features);
        if (job.prepare) job.prepare(features);
      });
    }
    return utterances.Push({key, std::move(features)}, weight);
  });
}

HostMatrix<float> AtInputRate(const Network& network, MatrixView<const float> outputs, int64_t frames) {
  const OutputTiming timing(network, frames);
  HostMatrix<float> repeated{frames, outputs.cols(), {}};
  repeated.values.reserve(frames * outputs.cols());
  for (int64_t frame = 0; frame < frames; ++frame) {
    const float* row = outputs.RowRange(timing.OutputFrameOf(frame), 1).data();
    repeated.values.insert(repeated.values.end(), row, row + outputs.cols());
  }
  return repeated;
}

void WriteResults(const ForwardJob& job, const Results& results, TableWriter& table) {
  results.arrived->Wait();
  const MatrixView<const float> scores(Device::Cpu(), results.Data(), results.rows, results.cols);
  const float* faults = results.Data() + results.rows * results.cols;
  for (size_t i = 0; i < results.keys.size(); ++i) {
    const RowSpan span = results.spans[i];
    for (int32_t row = span.begin; row < span.end; ++row) {
      if (faults[row] == 0) continue;
      throw Error(fmt::format("key '{}': the output of frame {} is not finite", results.keys[i], row - span.begin));
    }
    const MatrixView<const float> outputs = scores.RowRange(span.begin, span.size());
    if (job.keep_frame_rate && span.size() != results.input_frames[i]) {
      table.Add(results.keys[i], AtInputRate(job.stages.back().network, outputs, results.input_frames[i]));
    } else {
      table.Add(results.keys[i], outputs);
    }
  }
}

/// Takes batches of utterances through the stages.
class BatchRunner {
 public:
  explicit BatchRunner(const ForwardJob& job)
      : device_(job.stages.front().parameters.device()),
        dim_(job.stages.back().network.output().dim),
        rows_(RowsPerBatch(job)),
        recurrent_(IsRecurrent(job)),
        scores_(job.scores, dim_, device_) {
    for (const ForwardStage& stage : job.stages) stages_.emplace_back(stage);
  }

  int64_t rows() const { return rows_; }

  /// A recurrence takes every utterance of a batch through as many steps as the longest has.
  bool IsWorthJoining(int64_t utterances, int64_t longest, int64_t frames) const {
    if (!recurrent_) return true;
    // A step costs at least as much as this many rows would.
    const int64_t overhead = device_.properties().is_gpu ? 256 : 8;
    const auto cost = [&](int64_t count, int64_t steps) { return (overhead + count) * steps; };
    return cost(utterances + 1, std::max(longest, frames)) <= cost(utterances, longest) + 2 * cost(1, frames);
  }

  Results Run(std::span<const Utterance> utterances) {
    std::vector<const HostMatrix<float>*> inputs;
    for (const Utterance& utterance : utterances) {
      if (utterance.features.rows > 0) inputs.push_back(&utterance.features);
    }
    Results results;
    results.cols = dim_;
    results.arrived = device_.NewEvent();
    if (!inputs.empty()) {
      RunFirstStage(inputs);
      for (size_t i = 1; i < stages_.size(); ++i) RunStage(stages_[i - 1], stages_[i]);
      Score(stages_.back().engine.Output(), results);
    }
    size_t next = 0;
    for (const Utterance& utterance : utterances) {
      results.keys.push_back(utterance.key);
      results.input_frames.push_back(utterance.features.rows);
      results.spans.push_back(utterance.features.rows > 0 ? stages_.back().batch.OutputRows(next++) : RowSpan{});
    }
    return results;
  }

 private:
  struct Stage {
    explicit Stage(const ForwardStage& stage)
        : engine(stage.network, stage.parameters, nullptr), batch(stage.network, nullptr, stage.parameters.device()) {}
    Engine engine;
    Batch batch;
  };

  void Arrange(std::span<const int64_t> frames, Stage& stage) const {
    stage.batch.Arrange(frames);
    // Growing batch by batch would lay out and clear the buffers many times.
    BatchShape room = stage.batch.shape();
    if (2 * room.rows > rows_) room.rows = std::max(room.rows, rows_ + rows_ / 16);
    stage.engine.Reserve(room);
  }

  void RunFirstStage(std::span<const HostMatrix<float>* const> inputs) {
    Stage& stage = stages_.front();
    std::vector<int64_t> frames(inputs.size());
    std::ranges::transform(inputs, frames.begin(), &HostMatrix<float>::rows);
    Arrange(frames, stage);
    for (size_t i = 0; i < inputs.size(); ++i) std::ranges::copy(inputs[i]->values, stage.batch.Features(i).begin());
    stage.engine.Load(stage.batch);
    stage.engine.Run();
  }

  void RunStage(const Stage& before, Stage& stage) const {
    std::vector<int64_t> frames(before.batch.size());
    for (size_t i = 0; i < frames.size(); ++i) frames[i] = before.batch.OutputRows(i).size();
    Arrange(frames, stage);
    stage.engine.LoadWithoutFeatures(stage.batch);
    for (size_t i = 0; i < frames.size(); ++i) {
      Convert(before.engine.Output().RowRange(before.batch.OutputRows(i).begin, frames[i]),
              stage.engine.Features().RowRange(stage.batch.InputRows(i).begin, frames[i]));
    }
    stage.engine.Run();
  }

  void Score(ConstTensorView outputs, Results& results) {
    results.rows = outputs.rows();
    // Blocks of one size are sure to be used again.
    if (results.Size() > room_) room_ = results.Size() + results.Size() / 4;
    results.memory = device_.StagingMemory().Allocate(room_ * sizeof(float));
    const VectorView<float> on_host(Device::Cpu(), results.Data(), results.Size());
    const auto compute = [&](VectorView<float> all) {
      scores_.Compute(outputs, {device_, all.data(), results.rows, dim_}, all.Range(results.rows * dim_, results.rows));
    };
    if (!device_.properties().is_gpu) return compute(on_host);
    // The copy takes longer than most networks do, so it runs beside the next batch.
    std::swap(on_gpu_[0], on_gpu_[1]);
    if (on_gpu_[0].size() < room_) on_gpu_[0] = CuVector<float>(device_, room_, Contents::kUndefined);
    const VectorView<float> all = on_gpu_[0].Range(0, results.Size());
    compute(all);
    device_.RunAside([&] {
      Copy(all, on_host, CopyMode::kQueued);
      results.arrived = device_.NewEvent();
      results.arrived->Record();
    });
    if (++copies_.jobs == 2) copies_.AwaitOldest();
  }

  Device& device_;
  int64_t dim_;
  int64_t rows_;
  bool recurrent_;
  FinalScores scores_;
  std::deque<Stage> stages_;
  int64_t room_ = 0;
  std::array<CuVector<float>, 2> on_gpu_;
  WorkAside copies_{device_};
};

/// False if the writer gave up first.
bool RunBatches(BatchRunner& runner, Channel<Utterance>& utterances, Channel<Results>& results, ForwardTotals& totals) {
  for (std::optional<Utterance> next = utterances.Pop(); next; next = next ? std::move(next) : utterances.Pop()) {
    const auto deadline = Channel<Utterance>::Clock::now() + kLongestWait;
    std::vector<Utterance> batch;
    int64_t rows = 0;
    int64_t longest = 0;
    const auto fits = [&](int64_t frames) {
      return rows + frames < runner.rows() && runner.IsWorthJoining(std::ssize(batch), longest, frames);
    };
    while (next && (batch.empty() || fits(next->features.rows))) {
      longest = std::max(longest, next->features.rows);
      rows += next->features.rows + 1;
      totals.frames += next->features.rows;
      batch.push_back(*std::move(next));
      next = utterances.Pop(deadline);
    }
    totals.utterances += std::ssize(batch);
    if (!results.Push(runner.Run(batch))) return false;
  }
  return true;
}

}  // namespace

ForwardTotals ForwardTable(const ForwardJob& job, std::string_view rspecifier, std::string_view wspecifier) {
  TableReader reader(rspecifier);
  const auto read = [&](const ForwardSource::Sink& take) {
    for (HostMatrix<float> features; reader.Next(features);) {
      if (!take(reader.Key(), std::exchange(features, {}))) return;
    }
  };
  return ForwardTable(job, ForwardSource{reader.Name(), read}, wspecifier);
}

ForwardTotals ForwardTable(const ForwardJob& job, const ForwardSource& source, std::string_view wspecifier) {
  for (size_t i = 1; i < job.stages.size(); ++i) {
    const int64_t given = job.stages[i - 1].network.output().dim;
    if (const int64_t taken = job.stages[i].network.input().dim; given != taken)
      throw Error(fmt::format("the feature transform gives {} columns but the model takes {}", given, taken));
  }
  BatchRunner runner(job);
  Channel<Utterance> utterances(2 * runner.rows());
  Channel<Results> results(1);
  std::atomic<bool> complete = false;
  ForwardTotals totals;

  auto reading = std::async(std::launch::async, [&] { ReadUtterances(job, source, utterances); });
  const Channel<Utterance>::Closer stop_reading(utterances);
  auto writing = std::async(std::launch::async, [&] {
    const Channel<Results>::Closer closer(results);
    // With "f", a decoder never waits for the end of an utterance that lies in a buffer.
    WriteTable(fmt::format("{}{}", wspecifier.find(':') == std::string_view::npos ? "" : "f,", wspecifier),
               [&](TableWriter& table) {
                 for (std::optional<Results> batch; (batch = results.Pop()); batch.reset())
                   WriteResults(job, *batch, table);
                 if (!complete) throw Error("the table was abandoned");  // Which keeps an earlier file.
               });
  });
  const Channel<Results>::Closer stop_writing(results);

  LogErrorsAtOnce([&] {
    if (RunBatches(runner, utterances, results, totals)) {
      reading.get();
      if (totals.utterances == 0) throw Error(fmt::format("{}: the table has no features", source.name));
      complete = true;
    }
    results.Close();
    writing.get();
  });
  return totals;
}

}  // namespace senone
