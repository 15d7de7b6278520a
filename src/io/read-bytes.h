#pragma once

#include <filesystem>
#include <string>

namespace senone {

/// The whole of a file, which may be a named pipe. Every path is a file name, even "-".
std::string ReadFile(const std::filesystem::path& path);

std::string ReadStandardInput();

/// Runs `command` in a shell and returns its standard output. Throws unless it exits with status 0.
std::string ReadCommandOutput(const std::string& command);

}  // namespace senone
