#include "src/augmentation/sound-folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "cudamatrix/error.h"
#include "src/audio/audio-folder.h"
#include "src/audio/audio-reader.h"
#include "src/audio/resample.h"

namespace senone {
namespace {

/// Two hours are 460 MB at 16 kHz.
constexpr double kMostSeconds = 7200;
/// A file gives its even share of those, or this much.
constexpr double kLeastSecondsOfFile = 15;

std::vector<std::filesystem::path> FindAudioFiles(const std::filesystem::path& folder) {
  if (!is_directory(folder)) throw Error(fmt::format("{}: no such folder", folder.string()));
  std::vector<std::filesystem::path> files;
  ForEachFileIn(folder, [&](const std::filesystem::path& file) {
    if (HasAudioExtension(file)) files.push_back(file);
  });
  std::ranges::sort(files);
  return files;
}

}  // namespace

Sounds LoadSoundFolder(const std::filesystem::path& folder, int sample_rate, uint32_t seed) {
  std::vector<std::filesystem::path> files = FindAudioFiles(folder);
  std::ranges::shuffle(files, std::mt19937(seed));
  Sounds sounds;
  double seconds = 0;
  for (auto file = files.begin(); file != files.end() && seconds < kMostSeconds; ++file) {
    const double share =
        std::max((kMostSeconds - seconds) / static_cast<double>(files.end() - file), kLeastSecondsOfFile);
    AudioStream stream({AudioSource::Kind::kFile, *file});
    Audio audio{{}, stream.SampleRate()};
    stream.Append(static_cast<int64_t>(share * audio.sample_rate), audio.samples);
    std::vector<float> samples = Resample(audio.samples, audio.sample_rate, sample_rate);
    if (std::ranges::all_of(samples, [](float sample) { return sample == 0; })) continue;
    seconds += audio.Seconds();
    sounds.push_back(std::move(samples));
  }
  if (sounds.empty()) {
    throw Error(
        fmt::format("{}: holds no {} file that is not silent", folder.string(), fmt::join(kAudioExtensions, ", ")));
  }
  return sounds;
}

}  // namespace senone
