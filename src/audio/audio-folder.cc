#include "src/audio/audio-folder.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace senone {
namespace {

void Visit(const std::filesystem::path& folder, std::vector<std::filesystem::path> above,
           const std::function<void(const std::filesystem::path&)>& take) {
  if (std::ranges::count(above, above.emplace_back(canonical(folder))) > 1) return;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    // macOS leaves a "._" file of its own beside each one that it archives.
    if (entry.path().filename().native().starts_with('.')) continue;
    std::error_code broken_link;
    entry.is_directory(broken_link) ? Visit(entry, above, take) : take(entry);
  }
}

}  // namespace

std::string ExtensionOf(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

bool HasAudioExtension(const std::filesystem::path& path) {
  return std::ranges::count(kAudioExtensions, ExtensionOf(path)) > 0;
}

void ForEachFileIn(const std::filesystem::path& folder, const std::function<void(const std::filesystem::path&)>& take) {
  Visit(folder, {}, take);
}

}  // namespace senone
