#include "src/tables/table-objects.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <istream>
#include <iterator>
#include <ostream>

#include <fmt/format.h>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr int kEnd = std::char_traits<char>::eof();

/// Passes over the mark of the binary form, if it is there.
bool TakeBinaryMark(std::streambuf& in) {
  if (in.sgetc() == kEnd) throw Error("the input has ended");
  if (in.sgetc() != detail::kBinaryMark[0]) return false;
  if (in.snextc() != detail::kBinaryMark[1])
    throw Error("expected 'B' after the zero byte that starts a binary object");
  in.sbumpc();
  return true;
}

/// Reads the binary form's numbers, each of which follows a byte with its width.
class BinaryNumbers {
 public:
  explicit BinaryNumbers(std::streambuf& in) : in_(in) {}

  int32_t Integer() {
    CheckWidth(in_.sbumpc());
    return Bytes<int32_t>();
  }

  float Float() {
    const int width = in_.sbumpc();
    if (width == sizeof(double)) return static_cast<float>(Bytes<double>());
    CheckWidth(width);
    return Bytes<float>();
  }

  int32_t Count() {
    const int32_t count = Integer();
    if (count < 0) throw Error(fmt::format("a count is {}", count));
    return count;
  }

  /// Reads a count, and calls `read_item` that many times.
  template <class ReadItem>
  void ForEach(std::string_view items, const ReadItem& read_item) {
    const int32_t count = Count();
    int32_t done = 0;
    try {
      for (; done < count; ++done) read_item();
    } catch (const Error& error) {
      throw Error(fmt::format("after {} of the {} {}, {}", done, count, items, error.what()));
    }
  }

 private:
  static void CheckWidth(int width) {
    if (width == 4) return;
    if (width == kEnd) throw Error("the input ends");
    throw Error(
        fmt::format("a number has {} bytes, not 4: the table is damaged or holds another kind of object", width));
  }

  /// A byte at a time is inline, where sgetn is a virtual call.
  template <class Number>
  Number Bytes() {
    std::array<char, sizeof(Number)> bytes;
    int last = 0;
    for (char& byte : bytes) byte = static_cast<char>(last = in_.sbumpc());
    if (last == kEnd) throw Error("the input ends");
    return std::bit_cast<Number>(bytes);
  }

  std::streambuf& in_;
};

std::string ReadLine(std::istream& in) {
  std::string line;
  std::getline(in, line);
  in.clear();
  return line;
}

template <class Number>
Number ToNumber(std::string_view word) {
  if (const std::optional<Number> number = ParseNumber<Number>(word)) return *number;
  throw Error(
      fmt::format("expected {} but found '{:.24}'", std::is_integral_v<Number> ? "an integer" : "a number", word));
}

void ParsePosterior(std::string_view line, Posterior& x) {
  for (line = Trim(line); !line.empty(); x.EndFrame()) {
    if (const std::string_view word = TakeWord(line); word != "[") {
      throw Error(fmt::format("expected '[' at frame {} but found '{:.24}'", x.NumFrames(), word));
    }
    for (std::string_view id = TakeWord(line); id != "]"; id = TakeWord(line)) {
      if (line.empty()) throw Error(fmt::format("expected ']' after frame {} but the line ends", x.NumFrames()));
      x.entries.push_back({ToNumber<int32_t>(id), ToNumber<float>(TakeWord(line))});
    }
  }
}

/// Gathers an object in either form, so that the stream is called once.
class ObjectBytes {
 public:
  explicit ObjectBytes(KaldiForm form)
      : text_(form == KaldiForm::kText), bytes_(form == KaldiForm::kBinary ? detail::kBinaryMark : "") {}

  template <class Number>
  ObjectBytes& Add(Number number) {
    if (text_) {
      fmt::format_to(std::back_inserter(bytes_), "{} ", number);
    } else {
      bytes_.append(1, sizeof number).append(reinterpret_cast<const char*>(&number), sizeof number);
    }
    return *this;
  }

  void AddIfBinary(size_t count) {
    if (!text_) Add(static_cast<int32_t>(count));
  }

  void AddIfText(std::string_view text) {
    if (text_) bytes_ += text;
  }

  void WriteTo(std::ostream& out) {
    AddIfText("\n");
    if (!(out << bytes_)) throw Error("Write: the stream has failed");
  }

 private:
  bool text_;
  std::string bytes_;
};

}  // namespace

void Read(std::istream& in, int32_t& x) {
  x = TakeBinaryMark(*in.rdbuf()) ? BinaryNumbers(*in.rdbuf()).Integer() : ToNumber<int32_t>(Trim(ReadLine(in)));
}

void Read(std::istream& in, float& x) {
  x = TakeBinaryMark(*in.rdbuf()) ? BinaryNumbers(*in.rdbuf()).Float() : ToNumber<float>(Trim(ReadLine(in)));
}

void Read(std::istream& in, std::string& x) {
  x = Trim(ReadLine(in));
  if (SplitWords(x).size() != 1) throw Error(fmt::format("expected one word but found '{:.200}'", x));
}

void Read(std::istream& in, std::vector<int32_t>& x) {
  x.clear();
  if (TakeBinaryMark(*in.rdbuf())) {
    BinaryNumbers numbers(*in.rdbuf());
    return numbers.ForEach("integers", [&] { x.push_back(numbers.Integer()); });
  }
  const std::string line = ReadLine(in);
  for (std::string_view rest = Trim(line); !rest.empty();) x.push_back(ToNumber<int32_t>(TakeWord(rest)));
}

void Read(std::istream& in, Posterior& x) {
  x.offsets.assign(1, 0);
  x.entries.clear();
  if (!TakeBinaryMark(*in.rdbuf())) return ParsePosterior(ReadLine(in), x);
  BinaryNumbers numbers(*in.rdbuf());
  numbers.ForEach("frames of a posterior", [&] {
    for (int32_t left = numbers.Count(); left > 0; --left) x.entries.push_back({numbers.Integer(), numbers.Float()});
    x.EndFrame();
  });
}

void Write(std::ostream& out, KaldiForm form, int32_t x) { ObjectBytes(form).Add(x).WriteTo(out); }

void Write(std::ostream& out, KaldiForm form, float x) { ObjectBytes(form).Add(x).WriteTo(out); }

void Write(std::ostream& out, KaldiForm /*form*/, const std::string& x) {
  ObjectBytes bytes(KaldiForm::kText);
  bytes.AddIfText(x);
  bytes.WriteTo(out);
}

void Write(std::ostream& out, KaldiForm form, const std::vector<int32_t>& x) {
  ObjectBytes bytes(form);
  bytes.AddIfBinary(x.size());
  for (const int32_t value : x) bytes.Add(value);
  bytes.WriteTo(out);
}

void Write(std::ostream& out, KaldiForm form, const Posterior& x) {
  ObjectBytes bytes(form);
  bytes.AddIfBinary(x.NumFrames());
  for (int64_t frame = 0; frame < x.NumFrames(); ++frame) {
    bytes.AddIfBinary(x.Frame(frame).size());
    bytes.AddIfText("[ ");
    for (const auto& [id, weight] : x.Frame(frame)) bytes.Add(id).Add(weight);
    bytes.AddIfText("] ");
  }
  bytes.WriteTo(out);
}

}  // namespace senone
