#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace senone {

/// One of Kaldi's table specifiers, such as "ark,t:-" or "ark,scp:a.ark,a.scp". The options that only promise an order
/// or ask for a thread are accepted and have no effect.
struct Specifier {
  /// Throws, saying how to write one, if `text` is not a specifier.
  static Specifier Parse(std::string_view text);

  /// Extended file names.
  std::optional<std::string> archive;
  std::optional<std::string> script;
  bool text = false;
  bool flush = false;
  bool permissive = false;
};

}  // namespace senone
