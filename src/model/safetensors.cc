#include "src/model/safetensors.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <ostream>

#include "cudamatrix/error.h"
#include "src/io/atomic-file.h"
#include "src/io/read-bytes.h"

// The file is a 64-bit length, a JSON header of that length, and the tensors' bytes, all little-endian.

namespace senone {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kMetadata = "__metadata__";

Safetensors::Tensor ReadTensor(const std::string& name, const nlohmann::json& entry, std::string_view data) {
  if (entry.at("dtype") != "F32") throw Error(fmt::format("tensor '{}' is not float32", name));
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
  if (begin > end || end > data.size())
    throw Error(fmt::format("it is truncated: tensor '{}' ends past the end of the file", name));
  Safetensors::Tensor tensor{entry.at("shape").get<std::vector<int64_t>>(), {}};
  double bytes = sizeof(float);  // A double cannot wrap round.
  for (const int64_t size : tensor.shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(end - begin))
    throw Error(fmt::format("the shape of tensor '{}' does not match its size", name));
  tensor.values.resize((end - begin) / sizeof(float));
  data.copy(reinterpret_cast<char*>(tensor.values.data()), end - begin, begin);
  return tensor;
}

Safetensors Parse(std::string_view bytes) {
  uint64_t header_size = 0;
  if (bytes.size() <= sizeof header_size || bytes[sizeof header_size] != '{')
    throw Error("it is not a safetensors file");
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  if (header_size > bytes.size()) throw Error("it is truncated: the header ends past the end of the file");
  const auto header = nlohmann::json::parse(bytes.substr(0, header_size));
  const std::string_view data = bytes.substr(header_size);

  Safetensors file;
  size_t total = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      entry.get_to(file.metadata);
      continue;
    }
    total += (file.tensors[name] = ReadTensor(name, entry, data)).values.size() * sizeof(float);
    if (total > data.size()) throw Error("its tensors overlap");
  }
  return file;
}

}  // namespace

Safetensors Safetensors::Read(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path);
  try {
    return Parse(bytes);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

void Safetensors::Write(const std::filesystem::path& path) const {
  nlohmann::json entries = {{kMetadata, metadata}};
  size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t end = offset + tensor.values.size() * sizeof(float);
    entries[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string header = entries.dump();
  header.append((8 - header.size() % 8) % 8, ' ');  // So that readers can map the tensors in place.
  const uint64_t header_size = header.size();
  WriteFileAtomically(path, [&](std::ostream& out) {
    out.write(reinterpret_cast<const char*>(&header_size), sizeof header_size) << header;
    for (const auto& [name, tensor] : tensors) {
      out.write(reinterpret_cast<const char*>(tensor.values.data()), std::ssize(tensor.values) * sizeof(float));
    }
  });
}

}  // namespace senone
