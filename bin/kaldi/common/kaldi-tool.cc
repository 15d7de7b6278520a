#include "bin/kaldi/common/kaldi-tool.h"

#include <exception>
#include <utility>

#include <fmt/core.h>

#include "bin/standard-output.h"
#include "src/io/kaldi-log.h"

namespace senone {

KaldiTool::KaldiTool(std::string_view name, std::string_view arguments, std::string_view description,
                     Main main) noexcept
    : name_(name), arguments_(arguments), description_(description), main_(main) {
  All()[name] = this;
}

std::map<std::string_view, const KaldiTool*>& KaldiTool::All() {
  static std::map<std::string_view, const KaldiTool*> tools;
  return tools;
}

int KaldiTool::Run(std::vector<std::string> arguments) const {
  constexpr int kExitError = 255;
  StartKaldiLog(fmt::format("{}[senone-{}]", name_, SENONE_VERSION));
  try {
    KaldiOptions options(name_, fmt::format("Usage: {} [OPTION...] {}\n\n{}", name_, arguments_, description_),
                         std::move(arguments));
    const int status = main_(options);
    FinishStandardOutput();
    return status;
  } catch (const UsageShown& shown) {
    return shown.status;
  } catch (const LoggedError&) {
    return kExitError;
  } catch (const std::exception& error) {
    KaldiError(error.what());
    return kExitError;
  }
}

}  // namespace senone
