#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace senone {

/// It gets a message that begins with the file and line.
using ProblemCallback = std::function<void(const std::string& message)>;
using LineCallback = std::function<void(std::string_view line, int64_t number)>;

inline constexpr size_t kLongestListLine = size_t{1} << 24U;

/// Hands a problem to `on_problem`, or throws it if that is empty.
void ReportProblem(const ProblemCallback& on_problem, const std::string& message);

/// Gives the lines of a file, which may be compressed by gzip, one at a time. A line that is too long, or for which
/// `take` throws an Error, is a problem.
void ForEachLineOfBytes(const std::filesystem::path& path, const ProblemCallback& on_problem, const LineCallback& take);

/// The same without blank lines. One that is not UTF-8 is a problem too.
void ForEachLine(const std::filesystem::path& path, const ProblemCallback& on_problem, const LineCallback& take);

/// The same for a Kaldi text table. The key has its accents composed.
using EntryCallback = std::function<void(const std::string& key, std::string_view value, int64_t line)>;
void ForEachEntry(const std::filesystem::path& table, const ProblemCallback& on_problem, const EntryCallback& take);

/// Throws unless the text is a finite number.
double ParseSeconds(std::string_view text);

}  // namespace senone
