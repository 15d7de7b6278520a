#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <istream>
#include <vector>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"
#include "cudamatrix/io/kaldi-compressed.h"

namespace senone {
namespace {

using detail::KaldiObject;
using enum KaldiObject;

constexpr int kEnd = std::char_traits<char>::eof();

bool IsBlank(int c) { return c == ' ' || c == '\t' || c == '\r'; }
bool IsRowEnd(int c) { return c == '\n' || c == ';' || c == ']'; }

/// The start of `bytes`, fit for a message.
std::string Quoted(std::string_view bytes) {
  std::string text;
  for (const unsigned char c : bytes.substr(0, 24)) {
    text += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return "'" + text + "'";
}

/// A vector has one row, and a packed matrix only the values of its triangle.
template <class T>
class ObjectReader {
 public:
  ObjectReader(std::streambuf& in, KaldiObject object) : in_(in), object_(object) {}

  HostMatrix<T> Read() && {
    while (IsBlank(in_.sgetc()) || in_.sgetc() == '\n') in_.sbumpc();
    if (in_.sgetc() == kEnd) throw Error("the input has ended");
    if (in_.sgetc() == '[') {
      ReadText();
    } else {
      ReadBinary();
    }
    // With no values to back it, the other side could be any size, and callers make buffers and loops from it.
    if (result_.values.empty()) return {};
    return std::move(result_);
  }

 private:
  /// Stops before a space or the end of a row, or when it is longer than any number.
  const std::string& ReadWord() {
    constexpr size_t kLongestWord = 1024;
    word_.clear();
    for (int c = in_.sgetc(); c != kEnd && !IsBlank(c) && !IsRowEnd(c); c = in_.snextc()) {
      if (word_.size() == kLongestWord) throw Error(fmt::format("the word {}... is too long", Quoted(word_)));
      word_ += static_cast<char>(c);
    }
    return word_;
  }

  void ReadBinary() {
    std::string_view token = ReadWord();
    if (token.starts_with(detail::kBinaryMark)) token.remove_prefix(detail::kBinaryMark.size());
    const bool compressed = object_ == kMatrix && detail::IsCompressedToken(token);
    const std::string for_float = BinaryToken(object_, ElementType::kFloat);
    const std::string for_double = BinaryToken(object_, ElementType::kDouble);
    if (!compressed && token != for_float && token != for_double) {
      throw Error(fmt::format("expected '{}', '{}' or '[' but found {}", for_float, for_double, Quoted(token)));
    }
    if (in_.sbumpc() != ' ') throw Error(fmt::format("no space follows {}", Quoted(token)));
    if (compressed) return ReadCompressed(token);
    result_.rows = object_ == kVector ? 1 : ReadSize();
    result_.cols = object_ == kPacked ? result_.rows : ReadSize();
    const int64_t count = object_ == kPacked ? PackedSize(result_.rows) : result_.rows * result_.cols;
    result_.values = token == for_float ? ReadValues<float>(count) : ReadValues<double>(count);
  }

  void ReadCompressed(std::string_view token) {
    HostMatrix<float> x = detail::ReadCompressed(in_, token);
    result_ = {x.rows, x.cols, Converted(std::move(x.values))};
  }

  int64_t ReadSize() {
    int32_t size = 0;
    const int width = in_.sbumpc();
    if (width != kEnd && width != sizeof size) throw Error(fmt::format("a size has {} bytes, not 4", width));
    const std::streamsize got = in_.sgetn(reinterpret_cast<char*>(&size), sizeof size);
    if (got != sizeof size) throw Error(fmt::format("the input ends in a size, after {} of its 4 bytes", got));
    if (size < 0) throw Error(fmt::format("a size is {}", size));
    return size;
  }

  template <class Stored>
  std::vector<T> ReadValues(int64_t count) {
    return Converted(detail::ReadValues<Stored>(in_, count, result_.rows, result_.cols));
  }

  template <class Stored>
  static std::vector<T> Converted(std::vector<Stored> values) {
    if constexpr (std::is_same_v<Stored, T>)
      return values;
    else
      return {values.begin(), values.end()};
  }

  void ReadText() {
    in_.sbumpc();
    int64_t in_row = 0;
    for (int c = 0; c != ']';) {
      c = in_.sgetc();
      if (c == kEnd) throw Error(fmt::format("the input ends after {} values, with no ']'", result_.values.size()));
      if (IsBlank(c) || IsRowEnd(c)) {
        in_.sbumpc();
        if (IsRowEnd(c) && in_row > 0) EndRow(std::exchange(in_row, 0));
      } else {
        result_.values.push_back(ReadNumber());
        ++in_row;
      }
    }
    if (in_.sgetc() == '\r') in_.sbumpc();
    if (in_.sgetc() == '\n') in_.sbumpc();
  }

  void EndRow(int64_t length) {
    if (object_ == kVector && result_.rows > 0) throw Error("it has more than one row");
    if (object_ == kPacked || result_.rows == 0) result_.cols = object_ == kPacked ? result_.rows + 1 : length;
    ++result_.rows;
    if (length == result_.cols) return;
    throw Error(fmt::format("row {} has {} values, not {}", result_.rows, length, result_.cols));
  }

  T ReadNumber() {
    std::string_view number = ReadWord();
    if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
    T value = 0;
    std::from_chars_result parsed = std::from_chars(number.begin(), number.end(), value);
    if (parsed.ec == std::errc::result_out_of_range) {
      // It becomes zero or infinite, as a double in the binary form does when read as a float.
      long double wide = 0;
      parsed = std::from_chars(number.begin(), number.end(), wide);
      value = static_cast<T>(wide);
    }
    if (parsed.ec == std::errc{} && parsed.ptr == number.end()) return value;
    throw Error(fmt::format("{} in row {} is not a number", Quoted(word_), result_.rows + 1));
  }

  std::streambuf& in_;
  KaldiObject object_;
  HostMatrix<T> result_;
  std::string word_;
};

/// Sets `x` to `make(object)`, and names the kind of object in any error.
template <class T, class Target, class Make>
void ReadInto(std::istream& in, KaldiObject object, Target& x, const Make& make) {
  constexpr std::array kNames{"vector", "matrix", "packed matrix"};
  try {
    if (!in) throw Error("the stream is not open, or has failed");
    x = make(ObjectReader<T>(*in.rdbuf(), object).Read());
  } catch (const std::runtime_error& error) {  // Also what a file's buffer throws when it cannot be read.
    throw Error(fmt::format("Read of a {}: {}", kNames.at(static_cast<size_t>(object)), error.what()));
  }
}

Device& OrCpu(Device* device) { return device == nullptr ? Device::Cpu() : *device; }

}  // namespace

template <class T>
void Read(std::istream& in, CuVector<T>& x) {
  ReadInto<T>(in, kVector, x, [&](const HostMatrix<T>& host) { return CuVector<T>(OrCpu(x.device()), host.values); });
}

template <class T>
void Read(std::istream& in, CuMatrix<T>& x) {
  ReadInto<T>(in, kMatrix, x, [&](const HostMatrix<T>& host) {
    return CuMatrix<T>(OrCpu(x.device()), host.rows, host.cols, host.values);
  });
}

template <class T>
void Read(std::istream& in, CuPackedMatrix<T>& x) {
  ReadInto<T>(in, kPacked, x,
              [&](const HostMatrix<T>& host) { return CuPackedMatrix<T>(*x.device(), host.rows, host.values); });
}

template <std::floating_point T>
void Read(std::istream& in, std::vector<T>& x) {
  ReadInto<T>(in, kVector, x, [](HostMatrix<T> host) { return std::move(host.values); });
}

template <class T>
void Read(std::istream& in, HostMatrix<T>& x) {
  ReadInto<T>(in, kMatrix, x, [](HostMatrix<T> host) { return host; });
}

#define SENONE_INSTANTIATE(T)                         \
  template void Read(std::istream&, CuVector<T>&);    \
  template void Read(std::istream&, CuMatrix<T>&);    \
  template void Read(std::istream&, std::vector<T>&); \
  template void Read(std::istream&, HostMatrix<T>&);  \
  template void Read(std::istream&, CuPackedMatrix<T>&)
SENONE_INSTANTIATE(float);
SENONE_INSTANTIATE(double);

}  // namespace senone
