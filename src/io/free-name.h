#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace senone {

/// A link that leads nowhere counts too.
inline bool IsTaken(const std::filesystem::path& path) { return exists(symlink_status(path)); }

/// The first of `label`-1, `label`-2 and so on that is not taken.
inline std::string FirstFreeLabel(const std::string& label, const std::function<bool(const std::string&)>& is_taken) {
  for (int n = 1;; ++n) {
    if (std::string numbered = label + "-" + std::to_string(n); !is_taken(numbered)) return numbered;
  }
}

/// "exp/model.bin" and "earlier-1" give "exp/model-earlier-1.bin".
inline std::filesystem::path WithLabel(const std::filesystem::path& file, const std::string& label) {
  return file.parent_path() / (file.stem().string() + "-" + label + file.extension().string());
}

/// The file's name with the first free number of the label.
inline std::filesystem::path FreeNameBeside(const std::filesystem::path& file, const std::string& label) {
  return WithLabel(file,
                   FirstFreeLabel(label, [&](const auto& numbered) { return IsTaken(WithLabel(file, numbered)); }));
}

}  // namespace senone
