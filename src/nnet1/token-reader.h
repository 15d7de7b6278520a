#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "src/nnet1/layer-types.h"

namespace senone {

/// The words and numbers of a model file or a prototype, in text or binary.
class TokenReader {
 public:
  TokenReader(std::istream& in, bool binary) : in_(in), binary_(binary) {}

  bool AtEnd();
  /// Bytes that cannot be printed come back escaped.
  std::string Word();
  /// The next word if it is in angle brackets, and otherwise nothing. It stays unread.
  const std::string& PeekTag();
  /// Reads the next word only if it is `tag`.
  bool Take(std::string_view tag);
  void Expect(std::string_view tag);

  int32_t Integer();
  float Float();
  std::vector<int32_t> Integers();
  /// A matrix, or a vector as one row.
  HostMatrix<float> Array(bool is_vector);
  /// If one of the layer's tags comes next, under its present or its old name, reads it and its value.
  bool TakeSetting(Nnet1Layer& layer);

 private:
  int PeekByte();
  /// Throws if a tag is waiting where `what` should be.
  void CheckNoTag(std::string_view what);
  template <class T>
  T Raw();
  template <class T>
  T Parse(std::string_view what);

  std::istream& in_;
  bool binary_;
  std::string tag_;
};

}  // namespace senone
