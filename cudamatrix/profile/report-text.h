#pragma once

#include <string>
#include <string_view>

// Wording that the reports share.

namespace senone {

/// "850 B", "12.3 MiB".
std::string BytesText(double bytes);
/// "4.20 ms", "12.5 s".
std::string SecondsText(double seconds);
/// `name`, or a word for the operations outside the scopes if it is empty.
std::string_view ScopeText(std::string_view name);
/// For an element's content or a quoted attribute.
std::string EscapeHtml(std::string_view text);

}  // namespace senone
