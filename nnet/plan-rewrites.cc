#include "nnet/plan-rewrites.h"

#include <algorithm>
#include <deque>

#include "nnet/parameters.h"

namespace senone {
namespace {

using Step = Plan::Step;
using enum Step::Kind;

/// More would keep their operands' memory for longer, and gain nothing.
constexpr size_t kMostAside = 2;

Traits TraitsOf(const Plan& plan, const Step& step) {
  return step.kind == kForward || step.kind == kBackward ? plan.nodes[step.node].component->GetTraits() : Traits{};
}

int64_t Overlaps(const Plan& plan, const std::vector<int>& buffers, int buffer) {
  return std::ranges::count_if(buffers, [&](int other) { return plan.Overlap(other, buffer); });
}

bool SharesMemory(const Plan& plan, int buffer) {
  return plan.buffers[buffer].whole != Plan::kNone ||
         std::ranges::count(plan.buffers, buffer, &Plan::Buffer::whole) > 0;
}

bool Uses(const Plan& plan, const Step& step, int buffer) { return Overlaps(plan, step.Buffers(), buffer) > 0; }

bool Writes(const Plan& plan, const Step& step, int buffer) {
  if (step.kind == kBackward) return Overlaps(plan, step.input_gradients, buffer) > 0;
  return plan.Overlap(buffer, step.kind == kLoss ? step.output_gradient : step.output);
}

bool SpoilsOperands(const Plan& plan, const Step& step, const Step& product) {
  return Writes(plan, step, product.inputs[0]) || Writes(plan, step, product.output_gradient);
}

/// The buffer that a step's first sweep can take from a product.
int AbsorbedBuffer(const Plan& plan, const Step& step) {
  const Traits traits = TraitsOf(plan, step);
  if (step.kind == kClearPadding) return step.output;
  if (step.kind == kBackward) return traits.absorbs_gradient ? step.output_gradient : Plan::kNone;
  if (traits.absorbs_input < 0) return Plan::kNone;
  const int buffer = step.inputs[traits.absorbs_input];
  return Overlaps(plan, step.inputs, buffer) == 1 ? buffer : Plan::kNone;
}

}  // namespace

void LeaveSkipGradients(Plan& plan) {
  for (auto sum = plan.steps.begin(); sum != plan.steps.end(); ++sum) {
    const float scale = TraitsOf(plan, *sum).skip_scale;
    if (sum->kind != kBackward || scale == 0) continue;
    const int in_place = sum->input_gradients[0];
    const int copy = sum->input_gradients[1];
    if (SharesMemory(plan, in_place) || SharesMemory(plan, copy)) continue;
    const auto next = std::find_if(sum + 1, plan.steps.end(), [&](const Step& step) { return Uses(plan, step, copy); });
    if (next == plan.steps.end() || !TraitsOf(plan, *next).is_separable || !next->accumulate ||
        next->input_gradients[0] != copy || plan.nodes[next->node].component->Context().subsample != 1) {
      continue;
    }
    // The two buffers change roles from here on.
    const auto exchange = [&](int& buffer) { buffer = buffer == copy ? in_place : buffer == in_place ? copy : buffer; };
    for (Step& step : std::span(sum + 1, plan.steps.end())) {
      exchange(step.output);
      exchange(step.output_gradient);
      std::ranges::for_each(step.inputs, exchange);
      std::ranges::for_each(step.input_gradients, exchange);
    }
    exchange(plan.input_gradient);
    sum->input_gradients = {copy, Plan::kNone};
    next->earlier_scale = scale;
  }
}

void DeferProducts(Plan& plan) {
  for (auto product = plan.steps.begin(); product + 1 < plan.steps.end(); ++product) {
    if (!TraitsOf(plan, *product).is_separable) continue;
    const int result = product->kind == kForward ? product->output : product->input_gradients[0];
    const Step& next = product[1];
    if (result == Plan::kNone || result != AbsorbedBuffer(plan, next) || SpoilsOperands(plan, next, *product)) continue;
    product->defers = true;
    product->keeps_result =
        !Writes(plan, next, result) &&
        std::any_of(product + 2, plan.steps.end(), [&](const Step& later) { return Uses(plan, later, result); });
  }
}

void MoveWeightGradientsAside(Plan& plan, std::span<const ParameterSpec> specs) {
  std::vector<Step> steps;
  std::deque<Step> aside;
  const auto await_oldest = [&] {
    steps.push_back(aside.front());
    steps.back().kind = kAwait;
    aside.pop_front();
  };
  for (auto step = plan.steps.begin(); step != plan.steps.end();) {
    const auto product = step;
    step += step->defers ? 2 : 1;
    const auto is_spoilt = [&](const Step& job) {
      return std::any_of(product, step, [&](const Step& next) { return SpoilsOperands(plan, next, job); });
    };
    while (std::ranges::any_of(aside, is_spoilt)) await_oldest();
    product->leaves_weight_gradient = product->kind == kBackward && TraitsOf(plan, *product).is_separable &&
                                      Learns(specs[plan.nodes[product->node].parameters[0]]);
    steps.insert(steps.end(), product, step);
    if (!product->leaves_weight_gradient) continue;
    // It follows the input's gradient, so that an update may follow it.
    aside.push_back({.kind = kWeightGradient,
                     .node = product->node,
                     .inputs = product->inputs,
                     .output_gradient = product->output_gradient,
                     .input_gradients = {Plan::kNone}});
    steps.push_back(aside.back());
    if (aside.size() > kMostAside) await_oldest();
  }
  while (!aside.empty()) await_oldest();
  plan.steps = std::move(steps);
}

}  // namespace senone
