#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>

namespace senone {

/// Whether a write waits for the disk, so that its result also outlasts a crash of the machine.
enum class Durability : uint8_t { kSynced, kLeftToSystem };

/// Replaces `path` with what `write` puts on the stream. Readers see the old file or the whole new one.
/// Any failure, including an exception from `write`, leaves the old file intact and throws.
/// A symbolic link stays, and its target is replaced. Throws for a folder, a pipe or a device.
void WriteFileAtomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                         Durability durability = Durability::kSynced);

/// Removes what writes of `path` left beside it when their program was killed. None may be under way.
void RemoveUnfinishedWrites(const std::filesystem::path& path);

}  // namespace senone
