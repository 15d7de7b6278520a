#include "src/io/large-text.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ostream>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/atomic-file.h"

namespace senone {
namespace {

constexpr unsigned kBlockBytes = 1U << 18U;

void WriteCompressed(std::ostream& out, const std::function<void(const TextSink&)>& write) {
  constexpr int kGzipFormat = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipFormat, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  const auto compress = [&](std::string_view text, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
    stream.avail_in = text.size();
    std::array<char, 65536> packed;
    do {
      stream.next_out = reinterpret_cast<Bytef*>(packed.data());
      stream.avail_out = packed.size();
      deflate(&stream, flush);
      out.write(packed.data(), std::ssize(packed) - stream.avail_out);
    } while (stream.avail_out == 0);
  };
  write([&](std::string_view text) { compress(text, Z_NO_FLUSH); });
  compress("", Z_FINISH);
}

}  // namespace

LargeTextReader::LargeTextReader(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path.c_str(), "re"), gzclose) {
  if (!file_) throw Error(fmt::format("{}: cannot open: {}", name_, std::strerror(errno)));
  gzbuffer(file_.get(), kBlockBytes / 2);
}

bool LargeTextReader::ReadBlock() {
  block_.erase(0, whole_);
  for (whole_ = 0; whole_ == 0;) {
    const size_t kept = block_.size();
    if (kept > kLongestLine)
      throw Error(fmt::format("{}:{}: the line is longer than {} bytes", name_, lines_.Number() + 1, kLongestLine));
    block_.resize(kept + kBlockBytes);
    const int count = gzread(file_.get(), block_.data() + kept, kBlockBytes);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw Error(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
    if (status != Z_OK) throw Error(fmt::format("{}: its compressed data is damaged or cut short", name_));
    block_.resize(kept + count);
    if (count == 0) {
      whole_ = kept;
      break;
    }
    // A carriage return at the very end may be half of a line ending.
    const std::string_view fresh(block_.data() + kept, block_.back() == '\r' ? count - 1 : count);
    if (const size_t last = fresh.find_last_of("\r\n"); last != std::string_view::npos) whole_ = kept + last + 1;
  }
  lines_ = LineReader(name_, std::string_view(block_).substr(0, whole_), lines_.Number());
  return whole_ > 0;
}

std::optional<std::string_view> LargeTextReader::Next() {
  const std::optional<std::string_view> line = lines_.Next();
  return line || !ReadBlock() ? line : lines_.Next();
}

std::optional<std::string_view> LargeTextReader::NextBytes() {
  const std::optional<std::string_view> line = lines_.NextBytes();
  return line || !ReadBlock() ? line : lines_.NextBytes();
}

std::string LargeTextReader::Locate() const { return fmt::format("{}:{}", name_, lines_.Number()); }

void WriteLargeText(const std::filesystem::path& path, const std::function<void(const TextSink&)>& write) {
  WriteFileAtomically(path, [&](std::ostream& out) {
    if (path.extension() == ".gz") return WriteCompressed(out, write);
    write([&](std::string_view text) { out << text; });
  });
}

}  // namespace senone
