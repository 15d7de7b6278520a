#pragma once

// The whole library, but for the launchers in launch/, which only a file with functors of its own needs.

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/cu-rand.h"
#include "cudamatrix/device.h"
#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-io.h"
#include "cudamatrix/ops/copy.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/products.h"
#include "cudamatrix/ops/rearrange.h"
#include "cudamatrix/ops/reductions.h"
#include "cudamatrix/packed/covariance.h"
#include "cudamatrix/packed/cu-packed-matrix.h"
#include "cudamatrix/packed/factorizations.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/packed-products.h"
#include "cudamatrix/tuning/tuning-database.h"
