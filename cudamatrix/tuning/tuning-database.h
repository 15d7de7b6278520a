#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace senone {

/// One way to run a kernel. What the numbers mean is the kernel's own affair.
using KernelSettings = std::vector<int32_t>;

struct TuningKey {
  std::string vendor;
  std::string architecture;
  std::string device;
  std::string precision;
  std::string kernel;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  auto operator<=>(const TuningKey&) const = default;
};

struct TuningResult {
  KernelSettings settings;
  double microseconds = 0;
};

/// The fastest known settings, by device, precision, kernel and shape.
struct TuningDatabase {
  /// The version of cuBLAS that the results hold for, such as "13.0". Empty if none is from a GPU.
  std::string cublas;
  std::map<TuningKey, TuningResult> entries;

  /// Throws with the reason if the text is damaged or of a format that this release does not know.
  static TuningDatabase Parse(std::string_view json);
  static TuningDatabase Read(const std::filesystem::path& path);
  /// The one that is compiled in.
  static const TuningDatabase& Shipped();
  /// With an entry on each line, in order.
  std::string Json() const;

  /// Keeps the faster where it has the key already.
  void Add(const TuningKey& key, const TuningResult& result);
  /// Throws if the two are for different versions of cuBLAS.
  void Merge(const TuningDatabase& other);
  /// Throws unless it suits this version of cuBLAS. An empty version suits all.
  void CheckCublas(const std::string& version) const;
};

/// Joins the files that are for one version of cuBLAS: the shipped database's if any is, and else the first file's.
/// Calls `ignore(path, reason)` for each other file, and for each damaged one. Throws if that leaves none, or if a
/// file cannot be read.
TuningDatabase MergeTuningFiles(std::span<const std::string> paths,
                                const std::function<void(const std::string&, const std::string&)>& ignore);

}  // namespace senone
