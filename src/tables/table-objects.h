#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"
#include "src/tables/posterior.h"

// What tables hold besides matrices and vectors of floats. A reader detects the form; in text an object is one line.

namespace senone {

void Read(std::istream& in, int32_t& x);
void Read(std::istream& in, float& x);
/// One word, such as a speaker. It is text in either form.
void Read(std::istream& in, std::string& x);
/// Such as an alignment.
void Read(std::istream& in, std::vector<int32_t>& x);
void Read(std::istream& in, Posterior& x);

void Write(std::ostream& out, KaldiForm form, int32_t x);
void Write(std::ostream& out, KaldiForm form, float x);
void Write(std::ostream& out, KaldiForm form, const std::string& x);
void Write(std::ostream& out, KaldiForm form, const std::vector<int32_t>& x);
void Write(std::ostream& out, KaldiForm form, const Posterior& x);

}  // namespace senone
