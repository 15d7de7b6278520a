"""Times PyTorch on each case of `senone bench ops --json`, whose lines it reads, and prints the ratios.

    senone bench ops --json --device cuda > ours.jsonl && python bench/compare_ops.py cuda < ours.jsonl

Each case is the fastest spelling we found, writing into memory that exists. A packed matrix is a full one here.
"""

import argparse
import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

Cases = dict[str, Callable[[], object]]
Random = Callable[..., Any]

COMPOSITE = {"AddColSum", "TraceMatMat", "AddPacked", "AddVec2", "AddMat2", "AddToDiag", "ScaleDiag", "Packed.Scale"}
SMALL_ELEMENTS = 65536
NOISE = 0.95


def matrix_cases(rand: Random, rows: int, cols: int) -> Cases:
    middle = 8 if cols % 8 == 0 else 3
    x, y, turned, down, across = rand(rows, cols), rand(rows, cols), rand(cols, rows), rand(rows), rand(cols)
    spare = torch.empty_like(x)
    left, right = rand(rows, middle, 1), rand(rows, 1, cols // middle)
    x3, y3, sums = x.view(rows, middle, -1), y.view(rows, middle, -1), right[:, 0]
    row_ones, col_ones = torch.ones_like(down)[:, None], torch.ones_like(across)
    flat, flat_y, x_t, turned_t = x.view(-1), y.view(-1), x.T, turned.T
    every_third = flat[1::3]
    order = torch.randperm(rows, device=x.device)
    return {
        "Copy": lambda: y.copy_(x),
        "AddScaled": lambda: y.add_(x, alpha=0.5),
        "Exp": lambda: torch.exp(x, out=y),
        "Log": lambda: torch.log(x, out=y),
        "LogOneMinus": lambda: torch.neg(x, out=y).log1p_(),
        "SetZero": y.zero_,
        "SetConst": lambda: y.fill_(0.5),
        "RandGaussian": y.normal_,
        "RandBernoulli": lambda: y.bernoulli_(0.3),
        "RandUniform": y.uniform_,
        "SwapContents": lambda: (spare.copy_(x), x.copy_(y), y.copy_(spare)),
        "MulRowsVec": lambda: y.mul_(row_ones),
        "MulColsVec": lambda: y.mul_(col_ones),
        "Transpose": lambda: turned.copy_(x_t),
        "GatherRows": lambda: torch.index_select(x, 0, order, out=y),
        "ScatterRows": lambda: y.index_copy_(0, order, x),
        "AddVecVec": lambda: y.addr_(down, across, alpha=0.5),
        "RowOuterProduct": lambda: torch.mul(left, right, out=y3),
        "SumMiddleAxis": lambda: torch.sum(x3, 1, out=sums),
        "AddColSum": lambda: across.add_(x.sum(0), alpha=0.5),
        "AddRowSum": lambda: down.add_(x.sum(1), alpha=0.5),
        "AddMatVec": lambda: down.addmv_(x, across, alpha=0.5),
        "AddMatVec.kTrans": lambda: across.addmv_(x_t, down, alpha=0.5),
        "Sum": lambda: x.sum().item(),
        "Dot": lambda: torch.dot(flat, flat_y).item(),
        "Norm": lambda: torch.linalg.vector_norm(x).item(),
        "TraceMatMat": lambda: torch.mul(x, turned_t, out=spare).sum().item(),
        "StridedSum": lambda: every_third.sum().item(),
        "IndexOfLargestMagnitude": lambda: torch.abs(x, out=spare).argmax().item(),
    }


def product_cases(rand: Random, rows: int, cols: int) -> Cases:
    x, y, square, s, mean = rand(rows, cols), rand(rows, cols), rand(cols, cols), rand(cols, cols), rand(cols)
    x_t = x.T

    def add_to_covariance() -> None:
        batch_mean = x.mean(0)
        centred = torch.sub(x, batch_mean, out=y)
        shift = batch_mean - mean
        s.addmm_(centred.T, centred).addr_(shift, shift, alpha=rows / 2)
        mean.add_(shift, alpha=0.5)

    return {
        "AddMatMat": lambda: y.addmm_(x, square, alpha=0.5),
        "AddMat2": lambda: s.addmm_(x_t, x, alpha=0.5),
        "Covariance.Add": add_to_covariance,
    }


def packed_cases(rand: Random, rows: int, _cols: int) -> Cases:
    a, b, x, y = rand(rows, rows), rand(rows, rows), rand(rows), rand(rows)
    flat_a, flat_b, diagonal_a, diagonal_b = a.view(-1), b.view(-1), a.diagonal(), b.diagonal()
    lower, a_t = torch.ones_like(a, dtype=torch.bool).tril(), a.T
    return {
        "SumLogDiag": lambda: diagonal_a.log().sum().item(),
        "Packed.SetUnit": lambda: torch.eye(rows, out=b),
        "Packed.SetRandn": b.normal_,
        "CopyFromPacked": lambda: b.copy_(a),
        "CopyFromMat": lambda: torch.tril(a, out=b),
        "CopyToMat": lambda: torch.where(lower, a, a_t, out=b),
        "Packed.Scale": lambda: b.mul_(-1),
        "AddPacked": lambda: b.add_(a, alpha=0.5),
        "SetDiag": lambda: diagonal_b.fill_(2),
        "ScaleDiag": lambda: diagonal_b.mul_(-1),
        "AddToDiag": lambda: diagonal_b.add_(0.5),
        "Trace": lambda: a.trace().item(),
        "AddVec2": lambda: b.addr_(x, x, alpha=0.5),
        "AddSpVec": lambda: y.addmv_(a, x, alpha=0.5),
        "TraceSpSp": lambda: torch.dot(flat_a, flat_b).item(),
    }


def factorisation_cases(rand: Random, rows: int, _cols: int) -> Cases:
    x = rand(rows, rows)
    s = x.T @ x / rows + torch.eye(rows, device=x.device)
    return {
        "Cholesky": lambda: torch.linalg.cholesky(s),
        "LogDet": lambda: torch.linalg.cholesky(s).diagonal().log().sum().item(),
        "Eig": lambda: torch.linalg.eigh(s),
        "Invert": lambda: torch.cholesky_inverse(torch.linalg.cholesky(s)),
    }


def seconds_per_call(work: Callable[[], object], wait: Callable[[], object], seconds: float) -> float:
    """The method of `senone bench ops`."""

    def timed(calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        return time.perf_counter() - start

    timed(1)
    calls = 1
    while (first := timed(calls)) < 0.7 * seconds / 5:
        calls *= 2
    return statistics.median([first, *(timed(calls) for _ in range(4))]) / calls


def random_on(device: str, dtype: str) -> Random:
    return lambda *shape: torch.rand(shape, device=device, dtype=getattr(torch, dtype))


def summarise(results: list[dict[str, Any]]) -> None:
    groups = {
        "all": results,
        "under 64K elements": [r for r in results if r["rows"] * r["cols"] < SMALL_ELEMENTS],
        "composite": [r for r in results if r["op"] in COMPOSITE],
    }
    for name, group in groups.items():
        if group:
            print(f"geometric mean, {name}: {statistics.geometric_mean(r['ratio'] for r in group):.2f}x")
    print(f"slower than PyTorch by more than 5%: {sum(r['ratio'] < NOISE for r in results)} of {len(results)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seconds", type=float, default=0.02, help="time spent on each figure")
    args = parser.parse_args()
    wait = torch.cuda.synchronize if args.device == "cuda" else lambda: None
    families = (matrix_cases, product_cases, packed_cases, factorisation_cases)
    family_of = {op: family for family in families for op in family(torch.rand, 24, 24)}

    results = [json.loads(line) for line in sys.stdin]
    print(
        f"{'operation':<24} {'type':<8} {'shape':<7} {'Senone us':>11} {'PyTorch us':>11} {'ratio':>7} {'ceiling':>8}"
    )
    with torch.inference_mode():
        for (family, dtype, rows, cols), group in itertools.groupby(
            results, key=lambda r: (family_of[r["op"]], r["type"], r["rows"], r["cols"])
        ):
            cases = family(random_on(args.device, dtype), rows, cols)
            for ours in group:
                theirs = 1e6 * seconds_per_call(cases[ours["op"]], wait, args.seconds)
                ours["ratio"] = theirs / ours["microseconds"]
                print(
                    f"{ours['op']:<24} {dtype:<8} {ours['shape']:<7} {ours['microseconds']:>11.2f} {theirs:>11.2f} "
                    f"{ours['ratio']:>7.2f} {ours['share']:>8.0%}",
                    flush=True,
                )
    summarise(results)


if __name__ == "__main__":
    main()
