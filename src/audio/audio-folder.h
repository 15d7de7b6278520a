#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace senone {

inline constexpr std::array<std::string_view, 8> kAudioExtensions{".wav", ".flac", ".ogg", ".opus",
                                                                  ".mp3", ".sph",  ".aif", ".aiff"};

/// With its dot, in lower case.
std::string ExtensionOf(const std::filesystem::path& path);
bool HasAudioExtension(const std::filesystem::path& path);

/// The files in a folder and the folders in it, in no fixed order. It follows links, but not in a circle, and leaves
/// out what is hidden.
void ForEachFileIn(const std::filesystem::path& folder, const std::function<void(const std::filesystem::path&)>& take);

}  // namespace senone
