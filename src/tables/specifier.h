#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace senone {

/// One of Kaldi's table specifiers, such as "ark,t:-" or "ark,scp:a.ark,a.scp", or ours for HTK's labels.
struct Specifier {
  /// "mlf:FILE,LIST" or "mlf,period=12.5:FILE".
  struct Labels {
    std::string file;
    /// The labels in the order of their ids. Without it they must be integers.
    std::optional<std::string> list;
    double period_ms = 10;
  };

  /// Whether `text` is meant as a specifier, not as the name of one file.
  static bool Matches(std::string_view text);
  /// Throws, saying how to write one, if `text` is not a specifier.
  static Specifier Parse(std::string_view text);

  /// Extended file names.
  std::optional<std::string> archive;
  std::optional<std::string> script;
  std::optional<Labels> labels;
  bool text = false;
  bool flush = false;
  bool permissive = false;
  bool sorted = false;
  bool called_sorted = false;
  bool once = false;
};

}  // namespace senone
