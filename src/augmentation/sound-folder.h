#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace senone {

using Sounds = std::vector<std::vector<float>>;

/// The audio files in a folder and the folders in it, known by their extensions, at `sample_rate`. Of more than two
/// hours it takes the beginnings of some files, chosen by their names and the seed. Throws if a file that it takes is
/// unreadable, or if there is no sound.
Sounds LoadSoundFolder(const std::filesystem::path& folder, int sample_rate, uint32_t seed);

}  // namespace senone
