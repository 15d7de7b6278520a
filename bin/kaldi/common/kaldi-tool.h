#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bin/kaldi/common/kaldi-options.h"

namespace senone {

/// A program with the name and command line of one of Kaldi's. Its file, bin/kaldi/NAME.cc, needs no entry in any list:
///
///   int Run(KaldiOptions& options) {
///     bool binary = true;
///     options.Option("binary", &binary, "write the binary form");
///     const std::vector<std::string> arguments = options.Parse(2);
///     ...
///     return 0;
///   }
///   const KaldiTool kTool("nnet-copy", "MODEL-IN MODEL-OUT", "Copies a model.", Run);
class KaldiTool {
 public:
  /// Returns the exit status. An exception gives an ERROR line and status 255.
  using Main = int (*)(KaldiOptions&);

  KaldiTool(std::string_view name, std::string_view arguments, std::string_view description, Main main) noexcept;
  KaldiTool(const KaldiTool&) = delete;
  KaldiTool& operator=(const KaldiTool&) = delete;

  /// By name.
  static std::map<std::string_view, const KaldiTool*>& All();

  /// Returns the exit status.
  int Run(std::vector<std::string> arguments) const;

 private:
  std::string_view name_;
  std::string_view arguments_;
  std::string_view description_;
  Main main_;
};

}  // namespace senone
