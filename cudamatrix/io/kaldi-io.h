#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/packed/cu-packed-matrix.h"

// Vectors, matrices and packed matrices of float or double, on any device, in Kaldi's binary and text forms.

namespace senone {

enum class KaldiForm : uint8_t {
  kText,          ///< Numbers have the fewest digits that read back exactly.
  kBinary,        ///< Starts with "\0B", as a file or an entry of a table does.
  kNestedBinary,  ///< Has no such mark, as a part of a larger object.
};

/// Rows, one after another, in plain memory. Unlike a CuMatrix it involves no device, so any thread may read one.
template <class T>
struct HostMatrix {
  int64_t rows = 0;
  int64_t cols = 0;
  std::vector<T> values;
};

namespace detail {

enum class KaldiObject : uint8_t { kVector, kMatrix, kPacked };

/// A packed matrix's `values` are one row.
void WriteKaldi(std::ostream& out, KaldiForm form, KaldiObject object, ConstTensorView values);

}  // namespace detail

template <std::floating_point T>
void Write(std::ostream& out, KaldiForm form, const VectorView<T>& x) {
  detail::WriteKaldi(out, form, detail::KaldiObject::kVector, x);
}

template <std::floating_point T>
void Write(std::ostream& out, KaldiForm form, const MatrixView<T>& x) {
  detail::WriteKaldi(out, form, detail::KaldiObject::kMatrix, x);
}

template <std::floating_point T>
void Write(std::ostream& out, KaldiForm form, const CuPackedMatrix<T>& x) {
  detail::WriteKaldi(out, form, detail::KaldiObject::kPacked, x.values());
}

template <std::floating_point T>
void Write(std::ostream& out, KaldiForm form, const std::vector<T>& x) {
  Write(out, form, VectorView(Device::Cpu(), x.data(), std::ssize(x)));
}

template <std::floating_point T>
void Write(std::ostream& out, KaldiForm form, const HostMatrix<T>& x) {
  Write(out, form, MatrixView(Device::Cpu(), x.values.data(), x.rows, x.cols));
}

/// Writes the text form. Numbers and strings, which tables can also hold, keep their own operators.
template <class Object>
  requires std::is_class_v<Object> && (!std::is_convertible_v<Object, std::string_view>) &&
           requires(std::ostream& out, const Object& x) { Write(out, KaldiForm::kText, x); }
std::ostream& operator<<(std::ostream& out, const Object& x) {
  Write(out, KaldiForm::kText, x);
  return out;
}

/// Reads one object, in any form and either precision, and leaves `in` just after it. `x` takes the object's size and
/// stays on its device; one that has none goes to the CPU. After an error `x` is unchanged. A matrix may be compressed.
template <class T>
void Read(std::istream& in, CuVector<T>& x);

template <class T>
void Read(std::istream& in, CuMatrix<T>& x);

template <class T>
void Read(std::istream& in, CuPackedMatrix<T>& x);

template <std::floating_point T>
void Read(std::istream& in, std::vector<T>& x);

template <class T>
void Read(std::istream& in, HostMatrix<T>& x);

}  // namespace senone
