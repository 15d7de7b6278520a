#include "src/nnet1/token-reader.h"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "src/io/error-label.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr int kEnd = std::char_traits<char>::eof();
/// A word may be a path.
constexpr size_t kLongestWord = 4096;

}  // namespace

int TokenReader::PeekByte() {
  std::streambuf& bytes = *in_.rdbuf();
  while (!binary_ && std::isspace(bytes.sgetc()) != 0) bytes.sbumpc();
  return bytes.sgetc();
}

bool TokenReader::AtEnd() { return tag_.empty() && PeekByte() == kEnd; }

std::string TokenReader::Word() {
  if (!tag_.empty()) return std::exchange(tag_, {});
  if (AtEnd()) throw Error("the input ends where a word should be");
  std::string word;
  for (int c = in_.rdbuf()->sbumpc(); c != kEnd && std::isspace(c) == 0; c = in_.rdbuf()->sbumpc()) {
    const bool is_data = c < ' ' || (binary_ && c > '~');
    word += is_data ? fmt::format("\\x{:02x}...", c) : std::string(1, static_cast<char>(c));
    if (is_data) break;
    if (word.size() > kLongestWord) throw Error(fmt::format("the word '{:.24}...' is too long", word));
  }
  return word;
}

const std::string& TokenReader::PeekTag() {
  if (tag_.empty() && PeekByte() == '<') tag_ = Word();
  return tag_;
}

bool TokenReader::Take(std::string_view tag) {
  if (PeekTag() != tag) return false;
  tag_.clear();
  return true;
}

void TokenReader::Expect(std::string_view tag) {
  if (AtEnd()) throw Error(fmt::format("the input ends where {} should be", tag));
  if (!Take(tag)) throw Error(fmt::format("expected {} but found '{}'", tag, Word()));
}

void TokenReader::CheckNoTag(std::string_view what) {
  if (!PeekTag().empty()) throw Error(fmt::format("expected {} but found '{}'", what, tag_));
  if (AtEnd()) throw Error(fmt::format("the input ends where {} should be", what));
}

template <class T>
T TokenReader::Raw() {
  T value{};
  const auto got = in_.rdbuf()->sgetn(reinterpret_cast<char*>(&value), sizeof value);
  if (got != sizeof value)
    throw Error(fmt::format("the input ends after {} of a number's {} bytes", got, sizeof value));
  return value;
}

template <class T>
T TokenReader::Parse(std::string_view what) {
  const std::string word = Word();
  const auto number = ParseNumber<T>(std::string_view(word).substr(word.starts_with('+') ? 1 : 0));
  if (!number) throw Error(fmt::format("expected {} but found '{}'", what, word));
  return *number;
}

int32_t TokenReader::Integer() {
  CheckNoTag("an integer");
  if (!binary_) return Parse<int32_t>("an integer");
  if (const int bytes = Raw<uint8_t>(); bytes != 4) throw Error(fmt::format("an integer has {} bytes, not 4", bytes));
  return Raw<int32_t>();
}

float TokenReader::Float() {
  CheckNoTag("a number");
  if (!binary_) return static_cast<float>(Parse<double>("a number"));
  const int bytes = Raw<uint8_t>();
  if (bytes != 4 && bytes != 8) throw Error(fmt::format("a number has {} bytes, not 4 or 8", bytes));
  return bytes == 4 ? Raw<float>() : static_cast<float>(Raw<double>());
}

std::vector<int32_t> TokenReader::Integers() {
  std::vector<int32_t> values;
  CheckNoTag("a list");
  if (binary_) {
    for (const int32_t count = Integer(); std::ssize(values) < count; values.push_back(Raw<int32_t>())) {
      if (AtEnd()) throw Error(fmt::format("the input ends after {} of a list's {} values", values.size(), count));
    }
    return values;
  }
  if (PeekByte() != '[') throw Error(fmt::format("expected '[' but found '{}'", Word()));
  in_.rdbuf()->sbumpc();
  while (PeekByte() != ']') {
    int32_t value = 0;
    if (!(in_ >> value)) throw Error(fmt::format("a list has neither a value nor ']' after {} values", values.size()));
    values.push_back(value);
  }
  in_.rdbuf()->sbumpc();
  return values;
}

HostMatrix<float> TokenReader::Array(bool is_vector) {
  CheckNoTag(is_vector ? "a vector" : "a matrix");
  HostMatrix<float> array;
  if (is_vector) {
    Read(in_, array.values);
    array.rows = 1;
    array.cols = std::ssize(array.values);
  } else {
    Read(in_, array);
  }
  return array;
}

bool TokenReader::TakeSetting(Nnet1Layer& layer) {
  for (const Nnet1Tag& tag : TypeOf(layer.kind).tags) {
    const bool is_retention = tag.name == "<DropoutRate>" && Take("<DropoutRetention>");
    if (!is_retention && !Take(tag.name) && !(tag.name == "<GradClip>" && Take("<ClipGradient>"))) continue;
    WithErrorLabel(std::string(tag.name), [&] {
      if (const auto* count = std::get_if<int32_t Nnet1Layer::*>(&tag.setting)) {
        layer.** count = Integer();
      } else {
        layer.*std::get<float Nnet1Layer::*>(tag.setting) = is_retention ? 1 - Float() : Float();
      }
    });
    return true;
  }
  return false;
}

}  // namespace senone
