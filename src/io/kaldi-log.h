#pragma once

#include <source_location>
#include <string>
#include <string_view>

#include "cudamatrix/error.h"

// Lines on standard error in the shape that Kaldi's scripts parse, with exactly two fields before the text:
//
//   LOG (copy-feats[0.1.0]:Run():copy-feats.cc:40) Copied 9 feature matrices.
//
// Until StartKaldiLog is called, as in Senone's own commands, a line has only its text, or "warning: " and its text.

namespace senone {

/// Call it before any thread starts. `program` is such as "copy-feats[0.1.0]".
void StartKaldiLog(std::string program);
void SetKaldiVerbosity(int level);
/// The value of --verbose.
int KaldiVerbosity();

void KaldiLog(std::string_view text, std::source_location where = std::source_location::current());
/// Written only if --verbose is `level` or more.
void KaldiVlog(int level, std::string_view text, std::source_location where = std::source_location::current());
void KaldiWarning(std::string_view text, std::source_location where = std::source_location::current());
/// Only writes the line. To stop a tool, throw Error, whose message then comes here.
void KaldiError(std::string_view text, std::source_location where = std::source_location::current());

/// An error whose line has been written.
class LoggedError : public Error {
 public:
  using Error::Error;
};

/// Writes the line for an error of `work` at once. What is cleaned up after it may wait long for a pipe.
template <class Work>
void LogErrorsAtOnce(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    KaldiError(error.what());
    throw LoggedError(error.what());
  }
}

}  // namespace senone
