#include "src/tables/extended-input.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

using enum ExtendedName::Kind;

constexpr size_t kFirstRead = 4096;
constexpr size_t kLargestRead = size_t{256} << 10U;

}  // namespace

ExtendedInput::ExtendedInput(const ExtendedName& name)
    : kind_(name.kind), name_("standard input"), read_size_(kFirstRead) {
  stream_.exceptions(std::ios::badbit);
  if (kind_ == kCommand) {
    name_ = pipe_.emplace(name.target, ShellPipe::Direction::kFromCommand).Name();
    descriptor_ = fileno(pipe_->File());
  } else if (kind_ == kFile) {
    name_ = name.target;
    file_.reset(std::fopen(name_.c_str(), "re"));
    if (!file_) throw Error(fmt::format("{}: cannot open: {}", name_, std::strerror(errno)));
    descriptor_ = fileno(file_.get());
    MoveTo(name);
  }
}

int64_t ExtendedInput::Size() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

bool ExtendedInput::MoveTo(const ExtendedName& name) {
  if (kind_ == kStandard && name.kind == kStandard) return true;
  if (kind_ != kFile || name.kind != kFile || name.target != name_) return false;
  const int64_t before_end = end_position_ - name.offset;
  if (before_end >= 0 && before_end <= egptr() - eback()) {
    setg(eback(), egptr() - before_end, egptr());
    return true;
  }
  if (lseek(descriptor_, name.offset, SEEK_SET) < 0) {
    throw Error(fmt::format("{}: cannot go to offset {}: {}", name_, name.offset, std::strerror(errno)));
  }
  setg(nullptr, nullptr, nullptr);
  end_position_ = name.offset;
  read_size_ = kFirstRead;
  return true;
}

void ExtendedInput::Finish() {
  while (kind_ == kCommand && underflow() != traits_type::eof()) {
  }
}

std::streambuf::int_type ExtendedInput::underflow() {
  if (descriptor_ < 0) return traits_type::eof();
  buffer_.resize(std::max(buffer_.size(), read_size_));
  setg(nullptr, nullptr, nullptr);
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, buffer_.data(), read_size_));
  if (count < 0) throw Error(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
  setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
  end_position_ += count;
  read_size_ = std::min(2 * read_size_, kLargestRead);
  if (count > 0) return traits_type::to_int_type(buffer_.front());
  if (pipe_) {
    descriptor_ = -1;
    pipe_->Finish();
  }
  return traits_type::eof();
}

NamedBytes ReadExtended(std::string_view name) {
  ExtendedInput input(ExtendedName::ForReading(name));
  std::string bytes;
  bytes.reserve(input.Size() + kLargestRead);
  while (input.Stream()) {
    const size_t done = bytes.size();
    bytes.resize(done + kLargestRead);
    bytes.resize(done + input.Stream().read(bytes.data() + done, kLargestRead).gcount());
  }
  return {input.Name(), std::move(bytes)};
}

}  // namespace senone
