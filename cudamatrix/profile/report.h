#pragma once

#include <string>

#include "cudamatrix/ceilings.h"
#include "cudamatrix/profile/profile.h"

namespace senone {

/// A profile, and what a reader needs beside it.
struct Report {
  std::string title;
  Profile profile;
  /// The type of the products, and the device's ceilings for it.
  ElementType precision = ElementType::kFloat;
  Ceilings ceilings = {};
  /// What the outermost scopes are, for headings.
  std::string scope_noun = "scope";
};

/// Plain text: tables by function, by scope and of copies, then idle time and memory. It leaves out the ceilings.
std::string ReportTables(const Report& report);
/// The totals, for programs.
std::string ReportJson(const Report& report);
/// The spans as Chrome's trace events, which Perfetto opens.
std::string ReportTrace(const Report& report);
/// One HTML page, with no script and nothing to fetch.
std::string ReportPage(const Report& report);

}  // namespace senone
