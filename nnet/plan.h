#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "nnet/network.h"

namespace senone {

struct PlanOptions {
  /// Dropout and the batch's statistics are used, and a backward pass follows the loss.
  bool training = false;
  bool has_loss = false;
  /// Whether a final softmax or log-softmax is left out, because the loss includes it.
  bool without_softmax = false;
  /// Without fusion, the plan is the plain reference that fusions are tested against.
  bool fuse = true;
  /// Whether the backward pass goes all the way to the input.
  bool input_gradient = false;
  /// If not 0, each batch has this many utterances, and each goes on from the one in its place in the batch before.
  int streams = 0;
  /// Whether weights' gradients are made beside the other steps. By default that is on a GPU, with fusion.
  std::optional<bool> overlap = {};
};

/// The steps that run a network, and the buffers that they work on, for batches of any size.
struct Plan {
  static constexpr int kNone = -1;

  struct Buffer {
    enum class Kind : uint8_t {
      kMatrix,  ///< Shaped like the value `owner`.
      kSaved,   ///< Pass::saved of the node `owner`.
      kLossScratch,
    };
    Kind kind;
    int owner;
    /// Of a matrix.
    int64_t cols = 0;
    /// If set, it has no memory of its own, but is that buffer's columns from `first_col` on.
    int whole = kNone;
    int64_t first_col = 0;
    int first_step = kNone;
    int last_step = kNone;
  };

  /// All numbers but `node` and `framing` are buffers.
  struct Step {
    enum class Kind : uint8_t {
      kLoadInput,  ///< Into `output`.
      kForward,
      kLoss,  ///< Of `output`, into `output_gradient`, with `saved` for scratch.
      kBackward,
      kClearPadding,    ///< Of `output`, in `framing`.
      kAdd,             ///< `inputs[0]` to `output`; or without `accumulate`, a copy.
      kWeightGradient,  ///< Runs aside.
      kAwait,           ///< For the oldest of those, whose buffers it has.
    };
    Kind kind;
    int node = kNone;
    std::vector<int> inputs = {};
    int output = kNone;
    int saved = kNone;
    int output_gradient = kNone;
    std::vector<int> input_gradients = {};
    bool accumulate = false;
    int framing = kNone;
    float earlier_scale = 1;
    /// Its product may wait for the next step. If so, whether later steps need the result as well.
    bool defers = false;
    bool keeps_result = false;
    /// To a step of kWeightGradient.
    bool leaves_weight_gradient = false;

    /// Some may be kNone.
    std::vector<int> Buffers() const;
  };

  std::vector<Node> nodes;
  /// By node: Pass::training.
  std::vector<bool> training;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  /// These last past the final step. Training has no output, because the gradient may take its place.
  int output = kNone;
  int input_gradient = kNone;

  /// The buffer that has its memory, and its first column there.
  std::pair<int, int64_t> Locate(int buffer) const;
  /// Either may be kNone.
  bool Overlap(int a, int b) const;
};

/// `specs`, if given, say what is frozen in place of the network's own.
Plan MakePlan(const Network& network, const PlanOptions& options, std::span<const ParameterSpec> specs = {});

}  // namespace senone
