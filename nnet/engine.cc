#include "nnet/engine.h"

#include <bit>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/work-aside.h"
#include "nnet/padding.h"

namespace senone {

Engine::Engine(const Network& network, Parameters& parameters, const Loss* loss, PlanOptions options)
    : network_(network),
      parameters_(parameters),
      loss_(loss),
      training_(options.training),
      layout_(network, loss, {}),
      totals_(parameters.device(), 1) {
  if (!options.overlap) options.overlap = options.fuse && parameters.device().properties().is_gpu;
  options.has_loss = loss != nullptr;
  options.without_softmax = loss != nullptr && loss->ReplacesSoftmax();
  plan_ = MakePlan(network, options, parameters.specs());
  if (training_) parameters.AllocateGradients();
  for (int node = 0; options.streams > 0 && node < std::ssize(plan_.nodes); ++node) {
    // A batch's shape rounds its utterances up, to a power of two at most.
    if (const int64_t dim = plan_.nodes[node].component->CarriedDim(); dim > 0)
      carried_[node] = CuMatrix<float>(parameters.device(), std::bit_ceil<unsigned>(options.streams), dim);
  }
}

TensorView Engine::Describe(const Plan::Buffer& buffer, const BatchIndex& layout) const {
  const auto describe = [&](ElementType type, int64_t rows, int64_t cols) {
    return TensorView(parameters_.device(), type, nullptr, rows, cols, AlignedStride(cols));
  };
  if (buffer.kind == Plan::Buffer::Kind::kLossScratch)
    return describe(ElementType::kFloat, 1, loss_->ScratchSize(layout.loss_shape()));
  if (buffer.kind == Plan::Buffer::Kind::kSaved) {
    const Node& node = plan_.nodes[buffer.owner];
    const BatchIndex::Section& input = layout.section(network_.values()[node.inputs[0]].framing);
    const PassSizes sizes{input.rows, layout.shape().utterances, input.longest, plan_.training[buffer.owner],
                          parameters_.precision()};
    return describe(ElementType::kFloat, node.component->SavedRows(sizes), node.component->InputDim());
  }
  const Value& value = network_.values()[buffer.owner];
  return describe(parameters_.precision(), layout.section(value.framing).rows, value.dim);
}

TensorView Engine::Matrix(int buffer) const {
  if (buffer == Plan::kNone) return {};
  const Plan::Buffer& own = plan_.buffers[buffer];
  if (own.whole != Plan::kNone) return Matrix(own.whole).ColRange(own.first_col, own.cols);
  const TensorView shape = Describe(own, layout_);
  return {*shape.device(), shape.type(), arena_.data() + offsets_.at(buffer),
          shape.rows(),    shape.cols(), shape.stride()};
}

ArenaLayout Engine::ArenaFor(const BatchIndex& layout) const {
  std::vector<ArenaRequest> requests;
  for (const Plan::Buffer& buffer : plan_.buffers) {
    const TensorView view = buffer.whole == Plan::kNone ? Describe(buffer, layout) : TensorView();
    requests.push_back({view.rows() * view.stride() * SizeOf(view.type()), buffer.first_step, buffer.last_step});
  }
  return LayOutArena(requests);
}

int64_t Engine::BytesFor(const BatchShape& shape) const {
  const BatchIndex layout(network_, loss_, shape);
  return ArenaFor(layout).bytes + int64_t{sizeof(float)} * (shape.rows * network_.input().dim + layout.size());
}

bool Engine::Reserve(const BatchShape& shape) {
  const BatchShape capacity = capacity_.Union(shape);
  if (capacity == capacity_) return false;
  const BatchIndex layout(network_, loss_, capacity);
  ArenaLayout arena = ArenaFor(layout);

  Device& device = parameters_.device();
  capacity_ = {};
  arena_ = {};  // First, so that the old and the new need not fit at once.
  // Zeroed for memory checkers: a GPU loads padding rows that nothing has written, before it discards them.
  arena_ =
      CuVector<std::byte>(device, arena.bytes, device.properties().is_gpu ? Contents::kZero : Contents::kUndefined);
  features_ = CuVector<float>(device, capacity.rows * network_.input().dim, Contents::kUndefined);
  index_ = CuVector<int32_t>(device, layout.size(), Contents::kUndefined);
  offsets_ = std::move(arena.offsets);
  capacity_ = capacity;
  layout_ = BatchIndex(network_, loss_, {});
  return true;
}

void Engine::Load(const Batch& batch, bool with_features) {
  Reserve(batch.shape());
  layout_ = BatchIndex(network_, loss_, batch.shape());
  const ProfileScope scope(parameters_.device(), "input");
  batch.CopyTo(with_features ? VectorView<float>(features_) : VectorView<float>(), index_);
}

MatrixView<float> Engine::Features() const {
  return {parameters_.device(), features_.data(), layout_.shape().rows, network_.input().dim};
}

void Engine::ResetStream(int stream) {
  for (const auto& [node, state] : carried_) SetZero(state.RowRange(stream, 1));
}

void Engine::Run(const BackwardObserver& observe, const EarlyUpdate& update, const GradientObserver& on_gradients) {
  using enum Plan::Step::Kind;
  if (layout_.shape().rows == 0) throw Error("the engine has no batch to run on");
  WorkAside aside{parameters_.device()};
  PendingProduct pending;
  bool deferred = false;
  for (auto step = plan_.steps.begin(); step != plan_.steps.end(); ++step) {
    // Padding is cleared for the step after, and gradients are added for the step before.
    auto served = step;
    while (served->kind == kClearPadding) ++served;
    while (served->kind == kAdd) --served;
    std::string_view layer = served->kind == kLoss ? "loss" : "input";
    if (served->node != Plan::kNone) layer = plan_.nodes[served->node].layer;
    const bool is_backward = served->output_gradient != Plan::kNone && served->kind != kLoss;
    const ProfileScope layer_scope(parameters_.device(), layer);
    const ProfileScope pass_scope(parameters_.device(), !training_    ? "inference"
                                                        : is_backward ? "backward"
                                                                      : "forward");

    if (step->kind == kBackward && observe) observe(plan_.nodes[step->node], MakePass(*step));
    if (step->defers) pending = PendingProduct(step->keeps_result);
    const bool absorbs = std::exchange(deferred, step->defers);
    step->kind == kAwait ? aside.AwaitOldest() : RunStep(*step, absorbs || step->defers ? &pending : nullptr, update);
    if (step->kind == kWeightGradient) ++aside.jobs;
    if (on_gradients && (step->kind == kAwait || (step->kind == kBackward && !step->leaves_weight_gradient)))
      on_gradients(plan_.nodes[step->node]);
  }
}

void Engine::MakeWeightGradient(const Plan::Step& step, const EarlyUpdate& update) const {
  const Node& node = plan_.nodes[step.node];
  PendingProduct gradient;
  node.component->Backward(MakePass(step, update ? &gradient : nullptr));
  if (!gradient.Empty()) update(node.parameters[0], gradient);
}

Pass Engine::MakePass(const Plan::Step& step, PendingProduct* pending) const {
  const Node& node = plan_.nodes[step.node];
  Pass pass;
  pass.training = plan_.training[step.node];
  pass.clock = parameters_.clock();
  pass.input_frames = FramesOf(network_.values()[node.inputs[0]].framing);
  pass.frames = FramesOf(network_.values()[node.output].framing);
  for (const int parameter : node.parameters) pass.parameters.push_back(parameters_[parameter]);
  for (const int buffer : step.inputs) pass.inputs.emplace_back(Matrix(buffer));
  pass.output = Matrix(step.output);
  pass.saved = Matrix(step.saved).As<float>();
  if (const auto carried = carried_.find(step.node); carried != carried_.end())
    pass.carried = carried->second.RowRange(0, pass.frames.utterances);
  pass.output_gradient = Matrix(step.output_gradient);
  for (const int buffer : step.input_gradients) pass.input_gradients.push_back(Matrix(buffer));
  pass.accumulate = step.accumulate;
  pass.earlier_scale = step.earlier_scale;
  pass.pending = pending;
  return pass;
}

void Engine::RunStep(const Plan::Step& step, PendingProduct* pending, const EarlyUpdate& update) {
  using enum Plan::Step::Kind;
  switch (step.kind) {
    case kLoadInput:
      return CopyWithoutPadding(FramesOf(0), Features(), Matrix(step.output));
    case kForward:
      return plan_.nodes[step.node].component->Forward(MakePass(step, pending));
    case kLoss:
      return loss_->Compute({.shape = layout_.loss_shape(),
                             .frames = FramesOf(network_.output().framing),
                             .logits = Matrix(step.output),
                             .gradient = Matrix(step.output_gradient),
                             .label_count = LabelCount(),
                             .targets = index_.data() + layout_.targets(),
                             .scratch = Matrix(step.saved).As<float>().data(),
                             .clock = parameters_.clock(),
                             .totals = totals_.data()});
    case kBackward: {
      Pass pass = MakePass(step, pending);
      if (step.leaves_weight_gradient) pass.parameters[0].gradient = {};
      return plan_.nodes[step.node].component->Backward(pass);
    }
    case kWeightGradient:
      return parameters_.device().RunAside([&] { MakeWeightGradient(step, update); });
    case kAwait:  // Run keeps their count.
      return;
    case kClearPadding:
      return ClearPadding(FramesOf(step.framing), Matrix(step.output), pending);
    case kAdd:
      return AddScaled(1, Matrix(step.inputs[0]), step.accumulate ? 1 : 0, Matrix(step.output));
  }
}

}  // namespace senone
