#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace senone {

/// Throws, naming `what`, unless `status` is success.
void CheckCuda(cudaError_t status, const char* what);

/// One of CUDA's shared libraries, opened at run time: linking them would slow the start of every command and stop
/// the program from running where they are absent. It stays loaded.
class CudaLibrary {
 public:
  CudaLibrary(const char* stem, int major_version);

  template <class Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(FindSymbol(name));
  }

 private:
  void* FindSymbol(const char* name) const;

  std::string file_;
  void* handle_;
};

/// Declares a member that points to the function of the same name in `library`.
#define SENONE_CUDA_IMPORT(library, name) decltype(&::name) name = (library).Find<decltype(::name)>(#name)

}  // namespace senone
