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
/// From here on, a call to the system costs less than a copy through the buffer.
constexpr std::streamsize kLeastDirectRead = 16384;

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

std::string_view ExtendedInput::Peek(size_t count) {
  while (std::cmp_less(egptr() - gptr(), count) && Fill()) {
  }
  return std::string_view(gptr(), egptr()).substr(0, count);
}

void ExtendedInput::Finish() {
  if (kind_ != kCommand) return;
  do {
    setg(nullptr, nullptr, nullptr);
  } while (Fill());
}

std::streambuf::int_type ExtendedInput::underflow() {
  return Fill() ? traits_type::to_int_type(*gptr()) : traits_type::eof();
}

std::streamsize ExtendedInput::xsgetn(char* to, std::streamsize count) {
  const std::streamsize buffered = egptr() - gptr();
  if (count - buffered < kLeastDirectRead) return std::streambuf::xsgetn(to, count);
  std::copy(gptr(), egptr(), to);
  setg(nullptr, nullptr, nullptr);
  read_size_ = kFirstRead;
  std::streamsize done = buffered;
  while (done < count) {
    const size_t got = ReadSome(to + done, count - done);
    if (got == 0) break;
    done += static_cast<std::streamsize>(got);
  }
  return done;
}

bool ExtendedInput::Fill() {
  const size_t kept = egptr() - gptr();
  if (kept > 0) std::memmove(buffer_.data(), gptr(), kept);
  buffer_.resize(std::max(buffer_.size(), kept + read_size_));
  char* const start = buffer_.data();
  setg(start, start, start + kept);
  const size_t got = ReadSome(start + kept, read_size_);
  setg(start, start, start + kept + got);
  read_size_ = std::min(2 * read_size_, kLargestRead);
  return got > 0;
}

size_t ExtendedInput::ReadSome(char* to, size_t count) {
  if (descriptor_ < 0) return 0;
  const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor_, to, count));
  if (got < 0) throw Error(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
  end_position_ += got;
  if (got == 0 && pipe_) {
    descriptor_ = -1;
    pipe_->Finish();
  }
  return got;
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
