#include "src/model/safetensors.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <ostream>

#include "cudamatrix/element-type.h"
#include "cudamatrix/error.h"
#include "cudamatrix/scalar-math.h"
#include "nnet/parameters.h"
#include "src/io/atomic-file.h"
#include "src/io/json.h"
#include "src/io/read-bytes.h"

// The file is a 64-bit length, a JSON header of that length, and the tensors' bytes, all little-endian.

namespace senone {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kMetadata = "__metadata__";
/// The format's own limit.
constexpr uint64_t kLongestHeader = 100'000'000;
constexpr uint32_t kExponentBits = 0x7f800000U;

struct FileBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

FileBytes MapFile(const std::filesystem::path& path) {
  std::error_code not_a_plain_file;
  const size_t size = file_size(path, not_a_plain_file);
  if (not_a_plain_file || size == 0) {  // A pipe cannot be mapped.
    const auto contents = std::make_shared<const std::string>(ReadFile(path));
    return {*contents, contents};
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw Error(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (start == MAP_FAILED) throw Error(fmt::format("{}: cannot read: {}", path.string(), std::strerror(cause)));
  return {{static_cast<const char*>(start), size}, {start, [size](void* mapped) { munmap(mapped, size); }}};
}

int BytesOf(const std::string& type) { return type == "F32" ? 4 : 2; }

int64_t CountValues(const TensorShape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

float FromFloat16(uint16_t half) {
  const uint32_t size = half & 0x7fffU;
  const uint32_t subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(size)) * 0x1p-24F);
  const uint32_t normal = (size << 13U) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
  return std::bit_cast<float>((size < 0x400U ? subnormal : normal) | (half & 0x8000U) << 16U);
}

/// The bytes may lie at any address.
template <class Stored, class ToFloat>
void Widen(std::string_view bytes, std::vector<float>& values, const ToFloat& to_float) {
  values.resize(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
    values[i] = to_float(stored);
  }
}

/// With no early exit, so that it is vectorised.
bool AllFinite(std::span<const float> values) {
  uint32_t overflow = 0;
  for (const float value : values) overflow |= (std::bit_cast<uint32_t>(value) & kExponentBits) + (1U << 23U);
  return overflow >> 31U == 0;
}

}  // namespace

void Safetensors::Add(const std::filesystem::path& path) {
  const FileBytes file = MapFile(path);
  files_.push_back(file.owner);
  try {
    ReadHeader(file.bytes);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

void Safetensors::ReadHeader(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) throw Error("it is a Git LFS pointer; run 'git lfs pull'");
  uint64_t header_size = 0;
  if (bytes.size() <= sizeof header_size || bytes[sizeof header_size] != '{')
    throw Error("it is not a safetensors file");
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  if (header_size > bytes.size()) throw Error("it is truncated: the header ends past the end of the file");
  if (header_size > kLongestHeader) throw Error(fmt::format("its header is longer than {} bytes", kLongestHeader));
  const auto header = ParseJson(bytes.substr(0, header_size));
  RefuseHugeFloats(header);
  const std::string_view data = bytes.substr(header_size);

  size_t total = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      if (!entry.is_null()) entry.get_to(metadata_);
      continue;
    }
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<int64_t, int64_t>>();
    if (begin < 0 || begin > end || end > std::ssize(data))
      throw Error(fmt::format("it is truncated: tensor '{}' ends past the end of the file", name));
    tensors_[name] = {entry.at("dtype"), entry.at("shape").get<TensorShape>(), data.substr(begin, end - begin)};
    total += end - begin;
    if (total > data.size()) throw Error("its tensors overlap");
  }
}

const Safetensors::Tensor& Safetensors::Find(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw Error(fmt::format("tensor '{}' is missing", name));
  return found->second;
}

std::string_view Safetensors::ReadBytes(const std::string& name, int64_t size) const {
  const Tensor& tensor = Find(name);
  if (tensor.type != "U8" || std::ssize(tensor.bytes) != size)
    throw Error(fmt::format("tensor '{}' should be {} bytes of U8", name, size));
  return tensor.bytes;
}

void Safetensors::Check(const std::string& name, const TensorShape& shape) const {
  const Tensor& tensor = Find(name);
  if (tensor.shape != shape) {
    throw Error(
        fmt::format("tensor '{}' is {} but should be {}", name, fmt::join(tensor.shape, "x"), fmt::join(shape, "x")));
  }
  if (tensor.type != "F32" && tensor.type != "F16" && tensor.type != "BF16")
    throw Error(fmt::format("tensor '{}' is {}, but must be F32, F16 or BF16", name, tensor.type));
  double bytes = BytesOf(tensor.type);  // A double cannot wrap round.
  for (const int64_t size : shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(tensor.bytes.size()))
    throw Error(fmt::format("the shape of tensor '{}' does not match its size", name));
}

std::span<const float> Safetensors::Read(const std::string& name, const TensorShape& shape) {
  Check(name, shape);
  return ReadValues(name, 0, CountValues(shape));
}

void Safetensors::ReadInto(const std::vector<std::string>& names, const TensorShape& shape,
                           const Parameter& parameter) {
  // Few enough to stay in the processor's cache while they are aligned or widened, checked, and rounded.
  constexpr int64_t kValuesAtOnce = 1 << 16;
  const int64_t cols = parameter.rounded.cols();
  const int64_t rows = parameter.rounded.rows() / std::ssize(names);
  const int64_t step = CeilDiv(kValuesAtOnce, cols);
  for (int64_t i = 0; i < std::ssize(names); ++i) {
    Check(names[i], shape);
    if (CountValues(shape) != rows * cols) throw Error(fmt::format("tensor '{}' does not fit its layer", names[i]));
    for (int64_t row = 0; row < rows; row += step)
      SetRows(parameter, i * rows + row, ReadValues(names[i], row * cols, std::min(step, rows - row) * cols));
  }
}

std::span<const float> Safetensors::ReadValues(const std::string& name, int64_t first, int64_t count) {
  const auto& [type, stored_shape, all_bytes] = tensors_.at(name);
  const std::string_view bytes = all_bytes.substr(first * BytesOf(type), count * BytesOf(type));
  const bool in_place = type == "F32" && reinterpret_cast<uintptr_t>(bytes.data()) % alignof(float) == 0;
  if (type == "F16") {
    Widen<uint16_t>(bytes, converted_, [](uint16_t value) { return FromFloat16(value); });
  } else if (type == "BF16") {
    Widen<Bf16>(bytes, converted_, [](Bf16 value) { return static_cast<float>(value); });
  } else if (!in_place) {
    Widen<float>(bytes, converted_, std::identity());
  }
  const std::span<const float> values =
      in_place ? std::span(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float))
               : std::span<const float>(converted_);
  if (!AllFinite(values)) throw Error(fmt::format("tensor '{}' holds a value that is not finite", name));
  return values;
}

void WriteSafetensors(const std::filesystem::path& path, const TensorMetadata& metadata,
                      const std::map<std::string, TensorToWrite>& tensors) {
  nlohmann::json entries = {{kMetadata, metadata}};
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const int64_t end = offset + CountValues(tensor.shape) * (tensor.bytes ? 1 : int64_t{sizeof(float)});
    entries[name] = {{"dtype", tensor.bytes ? "U8" : "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string header = entries.dump();
  header.append((8 - header.size() % 8) % 8, ' ');  // So that readers can map the tensors in place.
  const uint64_t header_size = header.size();
  WriteFileAtomically(path, [&](std::ostream& out) {
    out.write(reinterpret_cast<const char*>(&header_size), sizeof header_size) << header;
    for (const auto& [name, tensor] : tensors) {
      if (tensor.bytes) {
        const std::vector<char> bytes = tensor.bytes();
        if (!out.write(bytes.data(), std::ssize(bytes))) return;
        continue;
      }
      const std::vector<float> values = tensor.values();
      if (!AllFinite(values)) throw Error(fmt::format("{} was not written: '{}' is not finite", path.string(), name));
      if (!out.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * sizeof(float))) return;
    }
  });
}

}  // namespace senone
