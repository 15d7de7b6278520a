#pragma once

#include <string>
#include <string_view>
#include <vector>

// Help with names: for one that was mistyped, and for the shell's completion.

namespace senone {

/// "; did you mean 'train'?" if one of `names` is near what was typed, and otherwise empty.
std::string DidYouMean(std::string_view typed, const std::vector<std::string>& names);

/// With this argument, the program lists its commands and a command its options, for the scripts in bin/completion.
inline constexpr std::string_view kCompleteOption = "--complete";
/// One line of such a list.
void PrintCompletion(std::string_view name, std::string_view help);

}  // namespace senone
