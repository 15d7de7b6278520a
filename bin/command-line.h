#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {

/// The command was called wrongly. The program exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Ends a command whose help has been printed. The program exits with status 0.
struct HelpShown {};

/// A command binds its variables to options and positional arguments, then calls Parse:
///
///   std::optional<int> epochs;
///   std::string data;
///   command_line.Describe("Trains a recogniser.");
///   command_line.Option("epochs", "N", &epochs, "passes over the data");
///   command_line.Positional("DATA", &data, "a Kaldi data directory");
///   command_line.Parse();
class CommandLine {
 public:
  /// `command` is how usage lines begin, such as "senone score"; `arguments` are what followed it.
  CommandLine(std::string command, std::vector<std::string> arguments)
      : command_(std::move(command)), arguments_(std::move(arguments)) {}

  /// The text that the help shows under the usage line.
  void Describe(std::string description) { description_ = std::move(description); }

  /// `--name VALUE` or `--name=VALUE`, for a string or a number. The help gives the present value as the default.
  template <typename Value>
  void Option(const std::string& name, const std::string& value_name, Value* variable, const std::string& help) {
    const std::string preset = fmt::format("{}", *variable);
    options_.push_back({name, value_name, preset.empty() ? help : fmt::format("{} (default: {})", help, preset),
                        [name, variable](const std::string& text) { *variable = Convert<Value>(name, text); }});
  }

  /// An option with no default.
  template <typename Value>
  void Option(const std::string& name, const std::string& value_name, std::optional<Value>* variable,
              const std::string& help) {
    options_.push_back({name, value_name, help,
                        [name, variable](const std::string& text) { *variable = Convert<Value>(name, text); }});
  }

  /// `--name`, which sets the variable to true.
  void Flag(const std::string& name, bool* variable, const std::string& help);

  /// A required argument. Arguments are filled in the order of these calls.
  void Positional(const std::string& name, std::string* variable, const std::string& help);

  /// An argument that is taken only if there are more than the required ones.
  void Positional(const std::string& name, std::optional<std::string>* variable, const std::string& help);

  /// All the remaining arguments, if there are any.
  void Positional(const std::string& name, std::optional<std::vector<std::string>>* variable, const std::string& help);

  /// All the remaining arguments, of which there must be at least one.
  void Positional(const std::string& name, std::vector<std::string>* variable, const std::string& help);

  /// Sets the variables, or throws UsageError. Given `--help`, prints the help and throws HelpShown.
  void Parse() const;

  /// The command and its arguments, with spaces between them.
  std::string Text() const;

 private:
  using Setter = std::function<void(const std::string&)>;

  struct NamedOption {
    std::string name;
    std::string value_name;  ///< Empty for a flag.
    std::string help;
    Setter set;
  };

  struct PositionalArgument {
    std::string name;
    std::string help;
    Setter set;
    bool required = true;
    bool repeats = false;
  };

  template <typename Value>
  static Value Convert(const std::string& name, const std::string& text) {
    if constexpr (std::is_arithmetic_v<Value>) {
      const std::optional<Value> number = ParseNumber<Value>(text);
      if (number && std::isfinite(*number)) return *number;
      const char* integer = std::is_signed_v<Value> ? "an integer" : "an integer of 0 or more";
      throw UsageError(
          fmt::format("--{} takes {}, not '{}'", name, std::is_integral_v<Value> ? integer : "a number", text));
    } else {
      return text;
    }
  }

  void SetPositionals(const std::vector<std::string>& values) const;
  void PrintHelp() const;

  std::string command_;
  std::vector<std::string> arguments_;
  std::string description_;
  std::vector<NamedOption> options_;
  std::vector<PositionalArgument> positionals_;
};

/// Throws UsageError unless the value of `--option` is one of `choices`.
void CheckChoice(std::string_view option, std::string_view value, const std::vector<std::string_view>& choices);
/// Throws UsageError unless the value of `--option`, if it has one, is from `least` to `most`.
void CheckBetween(std::string_view option, std::optional<double> value, double least, double most);

}  // namespace senone
