#include "nnet/losses/ctc.h"

#include <algorithm>
#include <map>
#include <string>

#include "cudamatrix/launch/team.h"
#include "nnet/components/log-normalizer.h"

// A transcript of L labels has 2L + 1 states, with the blanks at the even ones. Three passes work in the log domain:
// each frame's emissions; a scan of each utterance, forward and backward at once; each frame's gradient.

namespace senone {
namespace {

/// Finite, so that differences of it are not NaN.
constexpr float kLogZero = -1e30F;
/// Unreachable states on each side of a row, which spare the scan its edge cases.
constexpr int kGuard = 2;

SENONE_HOST_DEVICE float LogAdd(float a, float b, float c) {
  const float top = Max(Max(a, b), c);
  return top + Log(Exp(a - top) + Exp(b - top) + Exp(c - top));
}

/// The encoded transcripts: each utterance's number of states, then for each utterance these arrays over its states.
template <class Int>
struct Transcripts {
  enum Array : uint8_t {
    kClass,
    kCanSkip,   ///< Whether the state can be entered from two states back.
    kIsFirst,   ///< Whether it is the first state of a class other than the blank.
    kNextSame,  ///< The next state of the same class, or 0.
    kArrays
  };

  Transcripts(const LossShape& shape, Int* targets)
      : data(targets), utterances(shape.utterances), width(2 * shape.labels + 1 + kGuard) {}

  int64_t Size() const { return utterances * (1 + kArrays * width); }
  SENONE_HOST_DEVICE Int& States(int64_t utterance) const { return data[utterance]; }
  SENONE_HOST_DEVICE Int* Get(int64_t utterance, Array array) const {
    return data + utterances + (utterance * kArrays + array) * width;
  }

  Int* data;
  int64_t utterances;
  int64_t width;
};
using Encoded = Transcripts<const int32_t>;

/// The scratch memory: each utterance's loss, then for each frame its softmax's normaliser and these rows over states.
struct Lattice {
  enum Row : uint8_t { kForward, kBackward, kEmission, kRows };

  Lattice(const LossShape& shape, float* scratch)
      : data(scratch),
        utterances(shape.utterances),
        width(2 * shape.labels + 1 + 2 * int64_t{kGuard}),
        frame_size(2 + kRows * width) {}

  SENONE_HOST_DEVICE float* Frame(int64_t row) const { return data + utterances + row * frame_size; }
  SENONE_HOST_DEVICE float* Get(int64_t row, int which) const { return Frame(row) + 2 + which * width + kGuard; }

  float* data;
  int64_t utterances;
  int64_t width;
  int64_t frame_size;
};

template <class T>
struct EmissionProgram {
  Frames frames;
  Encoded transcripts;
  Lattice lattice;
  MatrixRows<const T> logits;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const int32_t utterance = frames.utterance_of_row[row];
    if (utterance < 0) return;
    const T* scores = logits[row];
    const auto normalizer = LogNormalizer::Of(team, scores, logits.cols);
    const int states = transcripts.States(utterance);
    const int32_t* classes = transcripts.Get(utterance, Encoded::kClass);
    team.Map(
        states, [=](int s) { return normalizer.LogSoftmax(static_cast<float>(scores[classes[s]])); },
        lattice.Get(row, Lattice::kEmission));
    if (!team.IsLeader()) return;
    lattice.Frame(row)[0] = normalizer.largest;
    lattice.Frame(row)[1] = normalizer.log_sum;
    for (int i = 0; i < kGuard; ++i) {
      lattice.Get(row, Lattice::kForward)[-1 - i] = kLogZero;
      lattice.Get(row, Lattice::kBackward)[states + i] = kLogZero;
    }
  }
};

/// Item 2u scans utterance u forward, and item 2u + 1 backward. Both scores include the frame's own emission.
struct ScanProgram {
  Frames frames;
  Encoded transcripts;
  Lattice lattice;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t item) const {
    const int64_t utterance = item / 2;
    const int direction = static_cast<int>(item % 2);
    const bool forward = direction == Lattice::kForward;
    const RowSpan span = frames.spans[utterance];
    if (span.size() == 0) {
      if (forward && team.IsLeader()) lattice.data[utterance] = 0;
      return;
    }
    const int states = transcripts.States(utterance);
    const int32_t* can_skip = transcripts.Get(utterance, Encoded::kCanSkip) + (forward ? 0 : 2);
    const int step = forward ? 1 : -1;

    int64_t row = forward ? span.begin : span.end - 1;
    const float* first = lattice.Get(row, Lattice::kEmission);
    team.Map(
        states, [=](int s) { return (forward ? s : states - 1 - s) < 2 ? first[s] : kLogZero; },
        lattice.Get(row, direction));
    for (int t = 1; t < span.size(); ++t) {
      team.Sync();
      const float* stay = lattice.Get(row, direction);
      const float* advance = stay - step;
      const float* skip = advance - step;
      row += step;
      const float* emission = lattice.Get(row, Lattice::kEmission);
      const auto score = [=](int s) {
        return emission[s] + LogAdd(stay[s], advance[s], skip[s] + (can_skip[s] != 0 ? 0 : kLogZero));
      };
      team.Map(states, score, lattice.Get(row, direction));
    }
    team.Sync();
    const float* last = lattice.Get(row, direction);
    if (forward && team.IsLeader()) lattice.data[utterance] = -LogAdd(last[states - 1], last[states - 2], kLogZero);
  }
};

/// A class's gradient is its probability less the occupancy of its states.
template <class T>
struct GradientProgram {
  Frames frames;
  Encoded transcripts;
  Lattice lattice;
  const int32_t* label_count;
  MatrixRows<const T> logits;
  MatrixRows<T> gradient;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const int32_t utterance = frames.utterance_of_row[row];
    T* out = gradient[row];
    if (utterance < 0) return team.Map(logits.cols, [](int) { return 0.0F; }, out);

    const float scale = 1 / static_cast<float>(*label_count);
    const LogNormalizer normalizer{lattice.Frame(row)[0], lattice.Frame(row)[1]};
    team.Map(logits.cols, [=](int, float x) { return scale * normalizer.Softmax(x); }, out, logits[row]);

    // Normalising each frame by its own sum keeps the scan's rounding errors out of the gradient's sum.
    const int states = transcripts.States(utterance);
    float* paths = lattice.Get(row, Lattice::kForward);
    const float* backward = lattice.Get(row, Lattice::kBackward);
    const float* emission = lattice.Get(row, Lattice::kEmission);
    team.Map(states, [=](int s) { return paths[s] + backward[s] - emission[s]; }, paths);
    team.Sync();
    const auto occupancy = LogNormalizer::Of(team, paths, states);
    const float blank =
        team.Sum(states, [=](int s, float x) { return s % 2 == 0 ? occupancy.Softmax(x) : 0.0F; }, paths);
    if (team.IsLeader()) out[Ctc::kBlank] = static_cast<T>(scale * (Exp(emission[0]) - blank));

    // The first state of each class adds up the others in order, so there is no need for atomics.
    const int32_t* classes = transcripts.Get(utterance, Encoded::kClass);
    const int32_t* is_first = transcripts.Get(utterance, Encoded::kIsFirst);
    const int32_t* next_same = transcripts.Get(utterance, Encoded::kNextSame);
    team.ForEach(states / 2, [=](int position) {
      const int state = 2 * position + 1;
      if (is_first[state] == 0) return;
      float total = 0;
      for (int s = state; s != 0; s = next_same[s]) total += occupancy.Softmax(paths[s]);
      out[classes[state]] = static_cast<T>(scale * (Exp(emission[state]) - total));
    });
  }
};

}  // namespace

int64_t Ctc::FramesNeeded(Labels labels) {
  int64_t frames = std::ssize(labels);
  for (size_t i = 1; i < labels.size(); ++i) frames += labels[i] == labels[i - 1] ? 1 : 0;
  return frames;
}

int64_t Ctc::TargetSize(const LossShape& shape) const { return Encoded(shape, nullptr).Size(); }

int64_t Ctc::ScratchSize(const LossShape& shape) const {
  return shape.utterances + shape.rows * Lattice(shape, nullptr).frame_size;
}

void Ctc::EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                        int32_t* targets) const {
  using Writable = Transcripts<int32_t>;
  std::fill_n(targets, TargetSize(shape), 0);
  const Writable transcripts(shape, targets);
  for (int64_t utterance = 0; utterance < std::ssize(labels); ++utterance) {
    const Labels transcript = labels[utterance];
    if (FramesNeeded(transcript) > rows[utterance].size()) {
      throw Error("CTC: an utterance has " + std::to_string(rows[utterance].size()) + " output frames but needs " +
                  std::to_string(FramesNeeded(transcript)));
    }
    transcripts.States(utterance) = 2 * static_cast<int32_t>(transcript.size()) + 1;
    std::map<int32_t, int32_t> latest_state;
    for (int32_t position = 0; position < std::ssize(transcript); ++position) {
      const int32_t label = transcript[position];
      const int32_t state = 2 * position + 1;
      if (label == kBlank) throw Error("CTC: a transcript holds the blank");
      transcripts.Get(utterance, Writable::kClass)[state] = label;
      transcripts.Get(utterance, Writable::kCanSkip)[state] = position > 0 && label != transcript[position - 1] ? 1 : 0;
      int32_t& latest = latest_state[label];
      if (latest == 0) {
        transcripts.Get(utterance, Writable::kIsFirst)[state] = 1;
      } else {
        transcripts.Get(utterance, Writable::kNextSame)[latest] = state;
      }
      latest = state;
    }
  }
}

void Ctc::Compute(const LossPass& pass) const {
  const LossShape& shape = pass.shape;
  const Encoded transcripts(shape, pass.targets);
  const Lattice lattice(shape, pass.scratch);
  const int64_t cells = shape.rows * lattice.width;
  WithStorage(pass.logits.type(), [&]<class T>() {
    ForEachRow("Ctc.emissions", pass.logits, {.passes = 1, .flops = 4},
               EmissionProgram<T>{pass.frames, transcripts, lattice, pass.logits.As<T>()});
    RunTeams(*pass.logits.device(), {"Ctc.scan", 16 * static_cast<double>(cells), 26 * static_cast<double>(cells)},
             {2 * shape.utterances, lattice.width, cells / shape.utterances},
             ScanProgram{pass.frames, transcripts, lattice});
    if (pass.gradient.data() == nullptr) return;
    ForEachRow("Ctc.gradient", pass.logits, {.passes = 2, .flops = 4},
               GradientProgram<T>{pass.frames, transcripts, lattice, pass.label_count, pass.logits.As<T>(),
                                  pass.gradient.As<T>()});
  });
  AddToTotals(pass, lattice.data, shape.utterances);
}

}  // namespace senone
