#include "nnet/plan.h"

#include <algorithm>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/error.h"
#include "nnet/components/activation.h"
#include "nnet/components/batch-norm.h"
#include "nnet/components/columns.h"
#include "nnet/components/dropout.h"
#include "nnet/components/normalized-pooling.h"
#include "nnet/components/softmax.h"
#include "nnet/fusion.h"
#include "nnet/parameters.h"
#include "nnet/plan-rewrites.h"

namespace senone {
namespace {

using Step = Plan::Step;
using Buffer = Plan::Buffer;
constexpr int kNone = Plan::kNone;

class Planner {
 public:
  Planner(const Network& network, const PlanOptions& options, std::span<const ParameterSpec> specs)
      : network_(network), options_(options), specs_(specs), values_(network.values().size()) {
    plan_.nodes = network.nodes();
    if (options.without_softmax && !plan_.nodes.empty() &&
        dynamic_cast<const Softmax*>(plan_.nodes.back().component.get()) != nullptr) {
      plan_.nodes.pop_back();
    }
    DropNothingAfterFrozenStatistics();
    if (options.fuse) plan_.nodes = FuseNodes(network, std::move(plan_.nodes), specs);
    saved_.resize(plan_.nodes.size(), kNone);
    FindUses();
    ChooseModes();
  }

  Plan Make() && {
    values_[0].buffer = NewBuffer(Buffer::Kind::kMatrix, 0);
    Emit({.kind = Step::Kind::kLoadInput, .output = values_[0].buffer});
    padding_is_zero_[values_[0].buffer] = true;
    const int nodes = static_cast<int>(plan_.nodes.size());
    for (int node = 0; node < nodes; ++node) AddForward(node);

    const int last = plan_.nodes.empty() ? 0 : plan_.nodes.back().output;
    if (options_.has_loss) AddLoss(last);
    if (options_.training) {
      for (int node = nodes - 1; node >= 0; --node) AddBackward(node);
      if (options_.input_gradient) plan_.input_gradient = values_[0].gradient;
    } else {
      plan_.output = values_[last].buffer;
    }
    if (options_.fuse) {
      LeaveSkipGradients(plan_);
      DeferProducts(plan_);
    }
    if (options_.overlap.value_or(false)) MoveWeightGradientsAside(plan_, specs_);
    FindLifetimes();
    return std::move(plan_);
  }

 private:
  struct ValueState {
    int buffer = kNone;
    int gradient = kNone;
    int last_reader = kNone;
    bool needs_gradient = false;
    /// The backward pass reads it, or it shares its memory with another value.
    bool must_last = false;
  };

  bool HasParameter(const Node& node, bool (*test)(const ParameterSpec&)) const {
    return std::ranges::any_of(node.parameters, [&](int i) { return test(specs_[i]); });
  }

  bool HasFrozenStatistics(const Node& node) const {
    const Component* component = node.component.get();
    const bool normalizes = dynamic_cast<const BatchNorm*>(component) != nullptr ||
                            dynamic_cast<const NormalizedPooling*>(component) != nullptr;
    return normalizes && specs_[node.parameters.back()].frozen;
  }

  void DropNothingAfterFrozenStatistics() {
    std::vector<bool> from_frozen_statistics(values_.size());
    for (Node& node : plan_.nodes) {
      from_frozen_statistics[node.output] = HasFrozenStatistics(node);
      if (dynamic_cast<const Dropout*>(node.component.get()) != nullptr && from_frozen_statistics[node.inputs[0]])
        node.component = std::make_shared<Activation>(node.component->InputDim(), Nonlinearity::kIdentity);
    }
  }

  /// A frozen node that would save values for a backward pass runs as in inference if it has none.
  void ChooseModes() {
    for (const Node& node : plan_.nodes) {
      const bool saves_in_vain = !values_[node.output].needs_gradient && node.component->SavedRows({1, 1, 1}) > 0 &&
                                 !node.parameters.empty() &&
                                 !HasParameter(node, [](const ParameterSpec& spec) { return !spec.frozen; });
      plan_.training.push_back(options_.training && !HasFrozenStatistics(node) && !saves_in_vain);
    }
  }

  void FindUses() {
    values_[0].needs_gradient = options_.training && options_.input_gradient;
    for (int index = 0; index < std::ssize(plan_.nodes); ++index) {
      const Node& node = plan_.nodes[index];
      ValueState& output = values_[node.output];
      output.needs_gradient = options_.training && HasParameter(node, Learns);
      for (const int input : node.inputs) {
        values_[input].last_reader = index;
        output.needs_gradient |= values_[input].needs_gradient;
      }
      if (SharesColumns(node)) {
        for (const int input : node.inputs) values_[input].must_last = true;
        output.must_last = true;
      }
      if (!output.needs_gradient) continue;
      const Traits traits = node.component->GetTraits();
      for (int i = 0; i < traits.backward_reads_inputs; ++i) values_[node.inputs[i]].must_last = true;
      output.must_last |= traits.backward_reads_output;
    }
  }

  void AddForward(int index) {
    const Node& node = plan_.nodes[index];
    if (SharesColumns(node)) return ShareForward(node);
    const Traits traits = node.component->GetTraits();
    Step step{.kind = Step::Kind::kForward, .node = index};
    for (const int input : node.inputs) step.inputs.push_back(values_[input].buffer);
    if (traits.is_product) ClearPadding(step.inputs[0], node.inputs[0]);
    if (node.component->SavedRows({1, 1, 1}) > 0) step.saved = saved_[index] = NewBuffer(Buffer::Kind::kSaved, index);

    const ValueState& first = values_[node.inputs[0]];
    const bool overwrite = traits.works_in_place && first.last_reader == index && !first.must_last;
    step.output = values_[node.output].buffer =
        overwrite ? first.buffer : NewBuffer(Buffer::Kind::kMatrix, node.output);
    padding_is_zero_[step.output] = traits.clears_padding;
    Emit(std::move(step));
  }

  void AddLoss(int value) {
    ValueState& logits = values_[value];
    if (options_.training) {
      logits.gradient = logits.must_last ? NewBuffer(Buffer::Kind::kMatrix, value) : logits.buffer;
      padding_is_zero_[logits.gradient] = true;
    }
    Emit({.kind = Step::Kind::kLoss,
          .output = logits.buffer,
          .saved = NewBuffer(Buffer::Kind::kLossScratch, kNone),
          .output_gradient = logits.gradient});
  }

  void AddBackward(int index) {
    const Node& node = plan_.nodes[index];
    const ValueState& output = values_[node.output];
    if (!output.needs_gradient) return;
    if (HasFrozenStatistics(node)) {
      throw Error(node.layer +
                  " has a frozen batch norm, which no gradient can pass; freeze all before it too, or none of it");
    }
    if ((SharesColumns(node) && ShareBackward(node)) || PassGradientOn(node)) return;
    const Traits traits = node.component->GetTraits();
    if (traits.is_product) ClearPadding(output.gradient, node.output);
    Step step{.kind = Step::Kind::kBackward, .node = index, .saved = saved_[index], .output_gradient = output.gradient};
    for (int i = 0; i < traits.backward_reads_inputs; ++i) step.inputs.push_back(values_[node.inputs[i]].buffer);
    if (traits.backward_reads_output) step.output = output.buffer;

    for (const int input : node.inputs) {
      const ValueState& state = values_[input];
      int target = kNone;
      if (traits.accumulates && state.gradient != kNone) {
        target = state.gradient;
        step.accumulate = true;
      } else if (traits.works_in_place && step.input_gradients.empty()) {
        target = output.gradient;
      } else if (state.needs_gradient || !traits.is_product) {
        target = NewBuffer(Buffer::Kind::kMatrix, input);
      }
      if (target != kNone) {
        padding_is_zero_[target] = traits.clears_padding && (!step.accumulate || padding_is_zero_[target]);
      }
      step.input_gradients.push_back(target);
    }
    Emit(step);
    for (size_t i = 0; i < node.inputs.size(); ++i) Contribute(step.input_gradients[i], values_[node.inputs[i]]);
  }

  bool KeepsFrames(const Node& node) const {
    const auto& all = network_.values();
    return std::ranges::all_of(node.inputs, [&](int input) { return all[input].framing == all[node.output].framing; });
  }

  static const Slice* AsSlice(const Node& node) { return dynamic_cast<const Slice*>(node.component.get()); }
  int64_t DimOf(int value) const { return network_.values()[value].dim; }

  /// Whether it is a slice or a concatenation whose narrow values can be columns of its wide one, with no copy.
  bool SharesColumns(const Node& node) const {
    if (!options_.fuse || !KeepsFrames(node)) return false;
    const auto is_aligned = [](int64_t cols) { return AlignedStride(cols) == cols; };
    if (const Slice* slice = AsSlice(node)) return is_aligned(slice->first()) && is_aligned(slice->OutputDim());
    return dynamic_cast<const Concatenation*>(node.component.get()) != nullptr &&
           std::ranges::all_of(node.inputs, [&](int input) { return is_aligned(DimOf(input)); });
  }

  void ShareForward(const Node& node) {
    int& output = values_[node.output].buffer;
    if (const Slice* slice = AsSlice(node)) {
      output = NewColumns(values_[node.inputs[0]].buffer, slice->first(), node.output);
      return;
    }
    output = NewWhole(node.output);
    int64_t first = 0;
    for (const int input : node.inputs)
      Place(input, values_[input].buffer, output, std::exchange(first, first + DimOf(input)));
  }

  /// Gives false if the component must do it.
  bool ShareBackward(const Node& node) {
    const int gradient = values_[node.output].gradient;
    if (const Slice* slice = AsSlice(node)) {
      if (!IsCutIntoSlices(node.inputs[0])) return false;
      int& whole = values_[node.inputs[0]].gradient;
      if (whole == kNone) whole = NewWhole(node.inputs[0]);
      Place(node.output, gradient, whole, slice->first());
      return true;
    }
    int64_t first = 0;
    for (const int input : node.inputs)
      Contribute(NewColumns(gradient, std::exchange(first, first + DimOf(input)), input), values_[input]);
    return true;
  }

  /// Whether each of its columns has one reader, a slice that shares it.
  bool IsCutIntoSlices(int value) const {
    std::vector<int> readers(DimOf(value));
    for (const Node& node : plan_.nodes) {
      if (std::ranges::count(node.inputs, value) == 0) continue;
      if (AsSlice(node) == nullptr || !SharesColumns(node)) return false;
      for (int& count : std::span(readers).subspan(AsSlice(node)->first(), DimOf(node.output))) ++count;
    }
    return std::ranges::count(readers, 1) == std::ssize(readers);
  }

  /// The steps that made `buffer` come to work in `whole`, unless it already has such a place.
  void Place(int value, int buffer, int whole, int64_t first_col) {
    padding_is_zero_[whole] = padding_is_zero_[whole] && padding_is_zero_[buffer];
    if (plan_.buffers[buffer].whole != kNone)
      return Emit({.kind = Step::Kind::kAdd, .inputs = {buffer}, .output = NewColumns(whole, first_col, value)});
    plan_.buffers[buffer].whole = whole;
    plan_.buffers[buffer].first_col = first_col;
  }

  /// A plain sum's gradient needs no copy for a second input that has some already.
  bool PassGradientOn(const Node& node) {
    if (!options_.fuse || !node.component->GetTraits().passes_gradient || !node.parameters.empty() ||
        !KeepsFrames(node) || values_[node.inputs[1]].gradient == kNone) {
      return false;
    }
    for (const int input : {node.inputs[1], node.inputs[0]}) Contribute(values_[node.output].gradient, values_[input]);
    return true;
  }

  /// A value with several readers gets the sum of their gradients.
  void Contribute(int buffer, ValueState& value) {
    if (!value.needs_gradient || buffer == value.gradient) return;
    if (value.gradient == kNone) {
      value.gradient = buffer;
      return;
    }
    Emit({.kind = Step::Kind::kAdd, .inputs = {buffer}, .output = value.gradient, .accumulate = true});
    padding_is_zero_[value.gradient] = padding_is_zero_[value.gradient] && padding_is_zero_[buffer];
  }

  /// `value` says which rows are padding now: a buffer that was overwritten may have held other frames.
  void ClearPadding(int buffer, int value) {
    if (padding_is_zero_[buffer]) return;
    Emit({.kind = Step::Kind::kClearPadding, .output = buffer, .framing = network_.values()[value].framing});
    padding_is_zero_[buffer] = true;
  }

  int NewBuffer(Buffer::Kind kind, int owner) {
    plan_.buffers.push_back({.kind = kind, .owner = owner, .cols = kind == Buffer::Kind::kMatrix ? DimOf(owner) : 0});
    padding_is_zero_.push_back(false);
    return static_cast<int>(plan_.buffers.size()) - 1;
  }

  /// For buffers that are yet to be placed in it.
  int NewWhole(int value) {
    const int buffer = NewBuffer(Buffer::Kind::kMatrix, value);
    padding_is_zero_[buffer] = true;
    return buffer;
  }

  int NewColumns(int whole, int64_t first_col, int value) {
    const int buffer = NewBuffer(Buffer::Kind::kMatrix, value);
    plan_.buffers[buffer].whole = whole;
    plan_.buffers[buffer].first_col = first_col;
    padding_is_zero_[buffer] = padding_is_zero_[whole];
    return buffer;
  }

  void Emit(Step step) { plan_.steps.push_back(std::move(step)); }

  void FindLifetimes() {
    const auto use = [&](int buffer, int step) {
      if (buffer == kNone) return;
      Buffer& used = plan_.buffers[plan_.Locate(buffer).first];
      if (used.first_step == kNone) used.first_step = step;
      used.last_step = std::max(used.last_step, step);
    };
    const int steps = static_cast<int>(plan_.steps.size());
    for (int step = 0; step < steps; ++step) {
      for (const int buffer : plan_.steps[step].Buffers()) {
        use(buffer, step);
        if (plan_.steps[step].defers) use(buffer, step + 1);
      }
    }
    for (const int buffer : {plan_.output, plan_.input_gradient}) use(buffer, steps);
  }

  const Network& network_;
  PlanOptions options_;
  std::span<const ParameterSpec> specs_;
  Plan plan_;
  std::vector<ValueState> values_;
  std::vector<int> saved_;
  std::vector<bool> padding_is_zero_;
};

}  // namespace

std::vector<int> Plan::Step::Buffers() const {
  std::vector<int> all{output, saved, output_gradient};
  all.insert(all.end(), inputs.begin(), inputs.end());
  all.insert(all.end(), input_gradients.begin(), input_gradients.end());
  return all;
}

std::pair<int, int64_t> Plan::Locate(int buffer) const {
  int64_t first_col = 0;
  for (; buffers[buffer].whole != kNone; buffer = buffers[buffer].whole) first_col += buffers[buffer].first_col;
  return {buffer, first_col};
}

bool Plan::Overlap(int a, int b) const {
  if (a == kNone || b == kNone) return false;
  const auto [a_whole, a_first] = Locate(a);
  const auto [b_whole, b_first] = Locate(b);
  return a == b || (a_whole == b_whole && a_first < b_first + buffers[b].cols && b_first < a_first + buffers[a].cols);
}

Plan MakePlan(const Network& network, const PlanOptions& options, std::span<const ParameterSpec> specs) {
  if (options.training && !options.has_loss) throw Error("training needs a loss");
  return Planner(network, options, specs.empty() ? network.parameters() : specs).Make();
}

}  // namespace senone
