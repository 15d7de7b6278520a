#pragma once

#include <cstdint>
#include <optional>

#include "bin/command-line.h"
#include "src/audio/audio-reader.h"

namespace senone {

inline constexpr const char* kDataArgumentHelp =
    "a Kaldi data directory, a JSON Lines, CSV or TSV manifest, or a folder of audio";

/// --channel, for the commands that read audio.
class ChannelOption {
 public:
  explicit ChannelOption(CommandLine& command_line) {
    command_line.Option("channel", "N", &channel_, "take this channel of the audio, from 0 (default: their mean)");
  }
  ChannelOption(const ChannelOption&) = delete;
  ChannelOption& operator=(const ChannelOption&) = delete;

  /// Throws UsageError if it is out of range.
  int16_t Channel() const {
    CheckBetween("channel", channel_, 0, 1023);
    return static_cast<int16_t>(channel_.value_or(AudioSource::kMixed));
  }

 private:
  std::optional<int> channel_;
};

}  // namespace senone
