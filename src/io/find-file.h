#pragma once

#include <filesystem>

namespace senone {

/// The path itself, unless it exists only with the accents of some of its names composed, or decomposed as macOS
/// writes them.
std::filesystem::path WithAccentsAsOnDisk(const std::filesystem::path& path);

}  // namespace senone
