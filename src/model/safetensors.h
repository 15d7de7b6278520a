#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace senone {

/// The contents of a safetensors file whose tensors are all float32.
struct Safetensors {
  struct Tensor {
    std::vector<int64_t> shape;
    std::vector<float> values;
  };

  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;

  /// Throws, naming the file, if it is damaged.
  static Safetensors Read(const std::filesystem::path& path);
  /// A failure leaves an earlier file intact.
  void Write(const std::filesystem::path& path) const;
};

}  // namespace senone
