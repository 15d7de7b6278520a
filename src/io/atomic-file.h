#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace senone {

/// Replaces `path` with what `write` puts on the stream. Readers see the old file or the whole new one, even after a
/// crash. Any failure, including an exception from `write`, leaves the old file intact and throws.
/// A symbolic link stays, and its target is replaced. Throws for a folder, a pipe or a device.
void WriteFileAtomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace senone
