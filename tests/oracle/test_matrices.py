"""cudamatrix's operations against NumPy. SENONE_TEST_DEVICE=cuda tries the GPU."""

import os
import re
import struct
import subprocess

import numpy as np
import pytest


def lower(matrix: np.ndarray) -> np.ndarray:
    return matrix[np.tril_indices(len(matrix))]


def kaldi_binary(kind: str, sizes: tuple[int, ...], values: np.ndarray) -> bytes:
    token = ("F" if values.dtype == np.float32 else "D") + kind
    return f"\0B{token} ".encode() + b"".join(struct.pack("<bi", 4, size) for size in sizes) + values.tobytes()


def run_driver(dtype: str, kind: str, request: bytes) -> dict[str, np.ndarray]:
    command = [
        os.environ["SENONE_BUILD"] + "/tests/matrix-driver",
        os.environ.get("SENONE_TEST_DEVICE", "cpu"),
        dtype,
        kind,
    ]
    table = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout.decode()
    return {key: np.array(text.split(), dtype=np.float64) for key, text in re.findall(r"(\w+) +\[([^]]*)]", table)}


def assert_agree(actual: dict[str, np.ndarray], expected: dict[str, np.ndarray], share: float) -> None:
    assert actual.keys() == expected.keys()
    for name, wanted in expected.items():
        np.testing.assert_allclose(
            actual[name], np.ravel(wanted), rtol=0, atol=share * np.abs(wanted).max(), err_msg=name
        )


@pytest.mark.parametrize("dtype, share", [("float32", 2e-6), ("float64", 1e-14)])
@pytest.mark.parametrize("shape", [(3, 3), (1031, 21), (9, 264)])
def test_dense_results(shape: tuple[int, int], dtype: str, share: float) -> None:
    stored = np.random.default_rng(shape).uniform(0.001, 0.999, (2, *shape)).astype(dtype)
    actual = run_driver(dtype, "dense", b"".join(kaldi_binary("M", shape, matrix) for matrix in stored))
    a, b = stored.astype(np.float64)
    expected = {
        "add_scaled": 0.5 * a + 2,
        "exp": np.exp(a),
        "log": np.log(a),
        "log_one_minus": np.log1p(-a),
        "mul_rows": np.ones(shape) * a[:, 1:2],
        "mul_cols": np.ones(shape) * a[1],
        "transpose": a.T,
        "gather": a[[2, 0]],
        "scatter": np.stack([a[1], np.ones(shape[1]), a[0]]),
        "col_sum": 0.5 * a.sum(axis=0) + 2,
        "row_sum": 0.5 * a.sum(axis=1) + 2,
        "mat_mat": 0.5 * a.T @ b + 2,
        "mat_vec": 0.5 * a @ b[0] + 2,
        "vec_mat": 0.5 * a.T @ b[:, 0] + 2,
        "vec_vec": 0.5 * np.outer(a[:, 0], b[0]) + 2,
        "row_outer": np.einsum("na,nb->nab", a[:, :2], b),
        "middle_sum": a.reshape(len(a), 3, -1).sum(axis=1),
        "sum": a.sum(),
        "dot": np.vdot(a, b),
        "norm": np.linalg.norm(a),
        "trace": np.trace(a[:3, :3] @ b[:3, :3]),
        "log_diag": np.log(np.diag(a[:3, :3])).sum(),
        "strided": a[1, 1::2].sum(),
        "largest": np.abs(a[:, 2]).argmax(),
    }
    assert_agree(actual, expected, share)


@pytest.mark.parametrize("dtype, share", [("float32", 2e-5), ("float64", 1e-10)])
@pytest.mark.parametrize("n", [1, 6, 150])
def test_packed_results(n: int, dtype: str, share: float) -> None:
    random = np.random.default_rng(n)
    basis = np.linalg.qr(random.standard_normal((n, n)))[0]
    spread = basis * np.linspace(2, 8, n) @ basis.T
    stored = [
        array.astype(dtype)
        for array in (1e4 + random.standard_normal((500, n)), random.standard_normal(n), (spread + spread.T) / 2)
    ]
    request = (
        kaldi_binary("M", (500, n), stored[0])
        + kaldi_binary("V", (n,), stored[1])
        + kaldi_binary("P", (n,), lower(stored[2]))
    )
    actual = run_driver(dtype, "packed", request)
    rows, x, s = (array.astype(np.float64) for array in stored)

    # An eigenvector's sign is free, and its error grows as the gaps between the eigenvalues shrink.
    values, vectors = np.linalg.eigh(s)
    cosines = np.abs(vectors.T @ actual.pop("eigenvectors").reshape(n, n))
    np.testing.assert_allclose(cosines, np.eye(n), rtol=0, atol=n * share)

    expected = {
        "add_vec2": lower(0.5 * np.outer(x, x) + 2 * s),
        "add_mat2": lower(0.5 * rows.T @ rows),
        "add_sp_vec": 0.5 * s @ x,
        "trace": np.trace(s),
        "trace_sp_sp": np.trace(s @ (0.5 * rows.T @ rows)),
        "log_det": np.linalg.slogdet(s)[1],
        "cholesky": lower(np.linalg.cholesky(s)),
        "inverse_factor": lower(np.linalg.inv(np.linalg.cholesky(s))),
        "eigenvalues": values,
        "inverse": lower(np.linalg.inv(s)),
        "mean": rows.mean(axis=0),
        "covariance": lower(np.atleast_2d(np.cov(rows, rowvar=False, bias=True))),
    }
    assert_agree(actual, expected, share)
