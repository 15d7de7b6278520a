#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "src/io/atomic-file.h"

namespace senone {

/// Sends what `write` puts on the stream to a file, a command or standard output, and throws unless all of it arrived.
/// A plain file is replaced only on success. `write` may throw anything once the stream has failed: the error that
/// comes out names the output and the cause.
void WriteExtended(std::string_view name, const std::function<void(std::ostream&)>& write,
                   Durability durability = Durability::kSynced);

}  // namespace senone
