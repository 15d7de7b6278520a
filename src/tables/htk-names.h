#pragma once

#include <string_view>

namespace senone {

/// The key that a file name in one of HTK's lists stands for: "*/a.lab" and "data/a.mfc" give "a".
inline std::string_view KeyOfHtkName(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  return name.substr(0, name.rfind('.'));
}

}  // namespace senone
