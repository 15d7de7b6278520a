#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace senone {

/// The whole of a file, which may be a named pipe. Every path is a file name, even "-".
std::string ReadFile(const std::filesystem::path& path);

std::string ReadStandardInput();

/// Runs `command` in a shell and returns its standard output. Throws unless it exits with status 0.
std::string ReadCommandOutput(const std::string& command);
/// The same, a block at a time.
void ReadCommandOutput(const std::string& command, const std::function<void(std::string_view)>& take);

}  // namespace senone
