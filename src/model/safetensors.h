#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace senone {

struct Parameter;

using TensorShape = std::vector<int64_t>;
using TensorMetadata = std::map<std::string, std::string>;

/// The tensors of one safetensors file or of several, mapped into memory. Those that nobody asks for are never read.
class Safetensors {
 public:
  Safetensors() = default;
  /// Throws, naming the file, if it is damaged.
  explicit Safetensors(const std::filesystem::path& path) { Add(path); }
  void Add(const std::filesystem::path& path);

  const TensorMetadata& metadata() const { return metadata_; }
  bool Has(const std::string& name) const { return tensors_.contains(name); }
  bool HasNameFrom(const std::string& prefix) const {
    const auto found = tensors_.lower_bound(prefix);
    return found != tensors_.end() && found->first.starts_with(prefix);
  }
  /// Throws unless the tensor is there with this shape, in float32, float16 or bf16.
  void Check(const std::string& name, const TensorShape& shape) const;
  /// The values, which last until the next call. Throws as Check does, or if one is not finite.
  std::span<const float> Read(const std::string& name, const TensorShape& shape);
  /// Throws unless there is a U8 tensor of this name and size.
  std::string_view ReadBytes(const std::string& name, int64_t size) const;
  /// Fills a parameter with tensors of whole rows, one under another. Throws as Read does.
  void ReadInto(const std::vector<std::string>& names, const TensorShape& shape, const Parameter& parameter);

 private:
  struct Tensor {
    std::string type;
    TensorShape shape;
    std::string_view bytes;
  };

  const Tensor& Find(const std::string& name) const;
  void ReadHeader(std::string_view bytes);
  std::span<const float> ReadValues(const std::string& name, int64_t first, int64_t count);

  std::vector<std::shared_ptr<const void>> files_;
  TensorMetadata metadata_;
  std::map<std::string, Tensor> tensors_;
  std::vector<float> converted_;
};

struct TensorToWrite {
  TensorShape shape;
  /// Called when the tensor's turn comes, so that memory holds one at a time.
  std::function<std::vector<float>()> values;
  /// In place of `values`, for a U8 tensor.
  std::function<std::vector<char>()> bytes = {};
};

/// Throws if a value is not finite. A failure leaves an earlier file intact.
void WriteSafetensors(const std::filesystem::path& path, const TensorMetadata& metadata,
                      const std::map<std::string, TensorToWrite>& tensors);

}  // namespace senone
