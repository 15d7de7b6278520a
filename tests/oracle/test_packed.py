"""Packed matrices and the covariance accumulator against NumPy. SENONE_TEST_DEVICE=cuda tries the GPU."""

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


def run_driver(rows: np.ndarray, x: np.ndarray, s: np.ndarray) -> dict[str, np.ndarray]:
    request = kaldi_binary("M", rows.shape, rows) + kaldi_binary("V", x.shape, x) + kaldi_binary("P", x.shape, lower(s))
    command = [os.environ["SENONE_PACKED_DRIVER"], os.environ.get("SENONE_TEST_DEVICE", "cpu"), s.dtype.name]
    table = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout.decode()
    return {key: np.array(text.split(), dtype=np.float64) for key, text in re.findall(r"(\w+) +\[([^]]*)]", table)}


@pytest.mark.parametrize("dtype, share", [("float32", 2e-5), ("float64", 1e-10)])
@pytest.mark.parametrize("n", [1, 6, 150])
def test_results_agree_with_numpy(n: int, dtype: str, share: float) -> None:
    random = np.random.default_rng(n)
    basis = np.linalg.qr(random.standard_normal((n, n)))[0]
    spread = basis * np.linspace(2, 8, n) @ basis.T
    stored = [
        array.astype(dtype)
        for array in (1e4 + random.standard_normal((500, n)), random.standard_normal(n), (spread + spread.T) / 2)
    ]
    actual = run_driver(*stored)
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
    assert actual.keys() == expected.keys()
    for name, wanted in expected.items():
        np.testing.assert_allclose(actual[name], wanted, rtol=0, atol=share * np.abs(wanted).max(), err_msg=name)
