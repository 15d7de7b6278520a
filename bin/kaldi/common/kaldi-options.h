#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace senone {

/// Ends a tool whose usage has been printed: with status 0 if that was asked for, and 1 for a wrong argument count.
struct UsageShown {
  int status;
};

/// A command line under Kaldi's rules. Options are `--name=value`, and end at `--` or the first other argument. Names
/// ignore case, and `_` is `-`. Every tool has --config, --verbose, --print-args and --help.
class KaldiOptions {
 public:
  using Variable = std::variant<bool*, int*, float*, double*, std::string*>;
  static constexpr size_t kAnyNumber = std::numeric_limits<size_t>::max();

  /// `usage` opens the help. `arguments` are what followed the tool's name.
  KaldiOptions(std::string_view tool, std::string usage, std::vector<std::string> arguments);
  KaldiOptions(const KaldiOptions&) = delete;
  KaldiOptions& operator=(const KaldiOptions&) = delete;

  /// `name` is in lower case, with hyphens. The variable's present value is the default.
  void Option(std::string name, Variable variable, std::string help);

  /// Sets the variables and returns the positional arguments. Throws Error for a bad option, and UsageShown for --help
  /// or unless there are from `least` to `most` arguments.
  std::vector<std::string> Parse(size_t least, size_t most);
  std::vector<std::string> Parse(size_t count) { return Parse(count, count); }
  /// For a tool whose count of arguments depends on its options.
  [[noreturn]] void RejectArgumentCount() const;

  /// The command as a shell would take it.
  std::string Text() const;

 private:
  struct NamedOption {
    std::string name;
    Variable variable;
    std::string help;
  };

  void Set(std::string_view argument) const;
  void ReadConfig(const std::string& path) const;
  void PrintUsage() const;

  std::string tool_;
  std::string usage_;
  std::vector<std::string> arguments_;
  std::vector<NamedOption> options_;
  std::string config_;
  int verbosity_ = 0;
  bool print_arguments_ = true;
  bool help_ = false;
};

}  // namespace senone
