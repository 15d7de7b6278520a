#include "nnet/parameters.h"

#include "cudamatrix/cu-rand.h"
#include "cudamatrix/ops/elementwise.h"

namespace senone {
namespace {

constexpr int64_t kFlatCols = 2048;
constexpr int64_t kStartAlignment = MemoryPool::kAlignment / sizeof(Bf16);

}  // namespace

ElementType DefaultPrecision(const Device& device) {
  return device.properties().has_bf16_products ? ElementType::kBf16 : ElementType::kFloat;
}

Parameters::Parameters(const Network& network, Device& device, ElementType precision)
    : specs_(network.parameters()), precision_(precision), offsets_(specs_.size()), clock_(device, 1) {
  int64_t size = 0;
  const auto place = [&](bool trained) {
    for (size_t i = 0; i < specs_.size(); ++i) {
      if (specs_[i].trained != trained) continue;
      offsets_[i] = size;
      size += RoundUp(specs_[i].rows * AlignedStride(specs_[i].cols), kStartAlignment);
    }
  };
  place(true);
  size = trained_size_ = RoundUp(size, kFlatCols);
  place(false);
  values_ = CuVector<float>(device, size);
  if (precision == ElementType::kBf16) rounded_ = CuVector<Bf16>(device, trained_size_);
}

Parameter Parameters::View(int64_t offset, int64_t rows, int64_t cols, bool trained) const {
  const auto view = [&]<class T>(T* data) {
    return MatrixView<T>(device(), data + offset, rows, cols, AlignedStride(cols));
  };
  Parameter parameter{view(values_.data()), view(values_.data()), {}};
  if (trained && precision_ == ElementType::kBf16) parameter.rounded = view(rounded_.data());
  if (trained && gradients_.device() != nullptr) parameter.gradient = view(gradients_.data());
  return parameter;
}

Parameter Parameters::operator[](size_t index) const {
  const ParameterSpec& spec = specs_.at(index);
  return View(offsets_[index], spec.rows, spec.cols, spec.trained);
}

Parameter Parameters::Flat() const { return View(0, trained_size_ / kFlatCols, kFlatCols, true); }

Parameter Parameters::Span(size_t first, size_t last) const {
  const int64_t end = offsets_[last] + specs_[last].rows * AlignedStride(specs_[last].cols);
  return View(offsets_[first], 1, end - offsets_[first], true);
}

void Parameters::Initialize(uint32_t seed) {
  CuRand random(Device::Cpu(), seed);
  for (size_t i = 0; i < specs_.size(); ++i) {
    const ParameterSpec& spec = specs_[i];
    std::vector<float> values(spec.rows * spec.cols);
    random.RandUniform(VectorView(Device::Cpu(), values.data(), std::ssize(values)));
    for (float& value : values) value = spec.centre + spec.spread * (2 * value - 1);
    Set(i, values);
  }
  SeedDropout(seed);
}

void Parameters::SeedDropout(uint32_t seed) {
  const TrainingClock start{.seed = seed, .step = 0};
  CopyFromHost({&start, 1}, clock_);
}

void Parameters::Set(size_t index, std::span<const float> values) {
  const Parameter parameter = (*this)[index];
  CopyFromHost(values, parameter.value);
  if (parameter.rounded.type() != ElementType::kFloat) Convert(parameter.value, parameter.rounded);
}

std::vector<float> Parameters::Get(size_t index) const { return CopyToHost((*this)[index].value); }

void Parameters::AllocateGradients() {
  if (gradients_.device() == nullptr) gradients_ = CuVector<float>(device(), trained_size_);
}

}  // namespace senone
