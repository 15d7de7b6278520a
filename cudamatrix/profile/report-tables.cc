#include <fmt/core.h>

#include "cudamatrix/profile/report-text.h"
#include "cudamatrix/profile/report.h"

namespace senone {
namespace {

std::string Heading(std::string_view first_column) {
  return fmt::format("{:<28} {:>9} {:>11} {:>7} {:>8} {:>10}\n", first_column, "calls", "time (ms)", "share", "GB/s",
                     "GFLOP/s");
}

std::string Line(std::string_view name, const FunctionProfile& row, double busy_seconds) {
  return fmt::format("{:<28} {:>9} {:>11.2f} {:>6.1f}% {:>8.1f} {:>10.1f}\n", name, row.calls, 1e3 * row.seconds,
                     100 * Per(row.seconds, busy_seconds), 1e-9 * Per(row.bytes, row.seconds),
                     1e-9 * Per(row.flops, row.seconds));
}

}  // namespace

std::string ReportTables(const Report& report) {
  const Profile& profile = report.profile;
  const FunctionProfile total = profile.Total();
  std::string text = Heading("function");
  for (const FunctionProfile& function : profile.Functions()) text += Line(function.name, function, total.seconds);
  text += Line(total.name, total, total.seconds);

  if (const auto scopes = profile.Scopes(); !scopes.empty() && !scopes.front().total.name.empty()) {
    text += fmt::format("\n{}", Heading(report.scope_noun));
    for (const ScopeProfile& scope : scopes) text += Line(ScopeText(scope.total.name), scope.total, total.seconds);
  }

  text += '\n';
  for (const FunctionProfile& copies : profile.Copies()) {
    if (copies.calls == 0) continue;
    text += fmt::format("copies:       {} {}, {} in {}\n", copies.calls, copies.name, BytesText(copies.bytes),
                        SecondsText(copies.seconds));
  }
  return text + fmt::format("idle:         {} of {} ({:.1f}%)\npeak memory:  {}\n", SecondsText(profile.IdleSeconds()),
                            SecondsText(profile.elapsed_seconds),
                            100 * Per(profile.IdleSeconds(), profile.elapsed_seconds),
                            BytesText(static_cast<double>(profile.peak_bytes)));
}

}  // namespace senone
