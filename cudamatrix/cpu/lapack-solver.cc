#include "cudamatrix/cpu/lapack-solver.h"

#include <cblas.h>
#include <fmt/core.h>
#include <lapack.h>
#include <omp.h>

#include <limits>

#include "cudamatrix/error.h"
#include "cudamatrix/packed/scratch.h"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

/// LAPACK's Fortran entries, because OpenBLAS may be built without LAPACKE. Each ends with the lengths of its strings.
template <class T>
struct Routines;

template <>
struct Routines<float> {
  static constexpr auto kSyrk = cblas_ssyrk;
  static constexpr auto kTrsm = cblas_strsm;
  static constexpr auto kPotrf = LAPACK_GLOBAL(spotrf, SPOTRF);
  static constexpr auto kLauum = LAPACK_GLOBAL(slauum, SLAUUM);
  static constexpr auto kTrtri = LAPACK_GLOBAL(strtri, STRTRI);
  static constexpr auto kSyevd = LAPACK_GLOBAL(ssyevd, SSYEVD);
};

template <>
struct Routines<double> {
  static constexpr auto kSyrk = cblas_dsyrk;
  static constexpr auto kTrsm = cblas_dtrsm;
  static constexpr auto kPotrf = LAPACK_GLOBAL(dpotrf, DPOTRF);
  static constexpr auto kLauum = LAPACK_GLOBAL(dlauum, DLAUUM);
  static constexpr auto kTrtri = LAPACK_GLOBAL(dtrtri, DTRTRI);
  static constexpr auto kSyevd = LAPACK_GLOBAL(dsyevd, DSYEVD);
};

/// Inverts a column-major lower triangle by halves. OpenBLAS's trtri alone goes column by column up to a few hundred
/// rows, which is several times slower.
template <class T>
void InvertByHalves(lapack_int n, T* a, lapack_int stride) {
  constexpr lapack_int kMostDirectRows = 16;
  if (n <= kMostDirectRows) {
    lapack_int status = 0;
    return Routines<T>::kTrtri("L", "N", &n, a, &stride, &status, 1, 1);
  }
  const lapack_int half = RoundUp(n / 2, 8);
  T* corner = a + half;
  T* last = corner + int64_t{half} * stride;
  const auto solve = [&](CBLAS_SIDE side, T sign, const T* triangle) {
    Routines<T>::kTrsm(CblasColMajor, side, CblasLower, CblasNoTrans, CblasNonUnit, n - half, half, sign, triangle,
                       stride, corner, stride);
  };
  solve(CblasRight, -1, a);
  solve(CblasLeft, 1, last);
  InvertByHalves(half, a, stride);
  InvertByHalves(n - half, last, stride);
}

class LapackSolver final : public Solver {
 public:
  explicit LapackSolver(Device& device) : device_(device) {}

  void MultiplyByTranspose(const char* name, ConstTensorView x, MatrixTransposeType op, TensorView c) override {
    CheckBlasOperand(name, x);
    Run(
        SymmetricProductCost(name, x, c), c,
        [&]<class T>(T* product, const lapack_int* n, const lapack_int* stride) {
          Routines<T>::kSyrk(CblasRowMajor, CblasLower, op == kTrans ? CblasTrans : CblasNoTrans, *n,
                             static_cast<blasint>(op == kTrans ? x.rows() : x.cols()), 1, x.As<T>().data(),
                             static_cast<blasint>(x.stride()), 0, product, *stride);
        },
        /*least_shared_side=*/0);
  }

  void Cholesky(const char* name, TensorView a, int32_t* status) override {
    Run(SolverCost(name, a, 1.0 / 3), a, [&]<class T>(T* data, const lapack_int* n, const lapack_int* stride) {
      Routines<T>::kPotrf("L", n, data, stride, status, 1);
    });
  }

  void InvertTriangle(const char* name, TensorView u) override {
    Run(SolverCost(name, u, 1.0 / 3), u,
        []<class T>(T* data, const lapack_int* n, const lapack_int* stride) { InvertByHalves(*n, data, *stride); });
  }

  void InvertFromCholesky(const char* name, TensorView u) override {
    Run(SolverCost(name, u, 2.0 / 3), u, []<class T>(T* data, const lapack_int* n, const lapack_int* stride) {
      lapack_int status = 0;
      InvertByHalves(*n, data, *stride);
      Routines<T>::kLauum("L", n, data, stride, &status, 1);
    });
  }

  void Eig(const char* name, TensorView a, bool with_vectors, TensorView values, int32_t* status) override {
    // The documented least, and room for blocks of 64. LAPACK's own answer is a float, which may be rounded down.
    const int64_t rows = a.rows();
    const int64_t reals = (with_vectors ? 2 * rows * rows : 0) + 6 * rows + 1 + 64 * (rows + 65);
    if (reals > std::numeric_limits<lapack_int>::max()) {
      throw Error(fmt::format("{}: {} is too large for LAPACK's 32-bit sizes", name, ShapeText(rows, rows)));
    }
    const auto real_count = static_cast<lapack_int>(reals);
    const auto integer_count = static_cast<lapack_int>(5 * rows + 3);
    const auto real_work = AllocateFor(name, rows, device_, reals * SizeOf(a.type()));
    const auto integer_work = AllocateFor(name, rows, device_, integer_count * sizeof(lapack_int));
    Run(SolverCost(name, a, with_vectors ? 14.0 / 3 : 4.0 / 3), a,
        [&]<class T>(T* data, const lapack_int* n, const lapack_int* stride) {
          Routines<T>::kSyevd(with_vectors ? "V" : "N", "L", n, data, stride, values.As<T>().data(),
                              reinterpret_cast<T*>(real_work.get()), &real_count,
                              reinterpret_cast<lapack_int*>(integer_work.get()), &integer_count, status, 1, 1);
        });
  }

 private:
  /// Calls `routine(data, &side, &stride)` on a square matrix. A small one gets one thread, because OpenBLAS would
  /// share even its shortest steps among them.
  template <class Routine>
  void Run(const OpCost& cost, TensorView a, const Routine& routine, int64_t least_shared_side = 512) {
    const auto side = static_cast<lapack_int>(a.rows());
    const auto stride = static_cast<lapack_int>(a.stride());
    device_.Launch(cost, [&] {
      WithReal(a.type(), [&]<class T>() {
        const int threads = omp_get_max_threads();
        if (side < least_shared_side) omp_set_num_threads(1);
        routine(a.As<T>().data(), &side, &stride);
        omp_set_num_threads(threads);
      });
    });
  }

  Device& device_;
};

}  // namespace

std::unique_ptr<Solver> NewLapackSolver(Device& device) { return std::make_unique<LapackSolver>(device); }

}  // namespace senone
