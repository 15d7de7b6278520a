#include "cudamatrix/profile/report-text.h"

#include <fmt/core.h>

#include <array>

namespace senone {
namespace {

std::string ThreeFigures(double value, std::string_view unit) {
  return fmt::format("{:.{}f} {}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2, unit);
}

}  // namespace

std::string BytesText(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return unit == 0 ? fmt::format("{:.0f} B", bytes) : ThreeFigures(bytes, kUnits[unit]);
}

std::string SecondsText(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds >= 1) return ThreeFigures(seconds, "s");
  return seconds >= 1e-3 ? ThreeFigures(1e3 * seconds, "ms") : ThreeFigures(1e6 * seconds, "µs");
}

std::string_view ScopeText(std::string_view name) { return name.empty() ? "(other)" : name; }

std::string EscapeHtml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

}  // namespace senone
