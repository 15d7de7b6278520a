"""Times the speaker back end beside Kaldi's, as whole commands on the CPU, and checks that their scores agree.

    KALDI_BIN=... python bench/compare_backend.py build/bin/senone

Kaldi's side is the pipelines of its x-vector recipes. Each side's time is the least of a few runs, taken in turn.
"""

import argparse
import os
import resource
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

PREPARE = (
    "ivector-subtract-global-mean mean.vec ark:x.ark ark:- | transform-vec transform.mat ark:- ark:- |"
    " ivector-normalize-length ark:- ark:- |"
)
UNIT = "ivector-normalize-length --scaleup=false ark:x.ark ark:- |"
PAIRS = "'cut -d\\  -f1,2 trials |'"


def commands(lda_dim: int) -> dict[str, tuple[str, str]]:
    """Kaldi's command and ours, for each task."""
    return {
        "train": (
            "ivector-mean ark:x.ark mean.vec &&"
            f" ivector-compute-lda --dim={lda_dim} 'ark:ivector-subtract-global-mean mean.vec ark:x.ark ark:- |'"
            f" ark:utt2spk transform.mat && ivector-compute-plda ark:spk2utt 'ark:{PREPARE}' plda.kaldi",
            f"senone plda --device cpu --lda-dim {lda_dim} ark:x.ark utt2spk plda.senone",
        ),
        "PLDA scores": (
            f"ivector-plda-scoring plda.kaldi 'ark:{PREPARE}' 'ark:{PREPARE}' {PAIRS} scores.kaldi",
            "senone verify --device cpu --plda plda.senone ark:x.ark trials >scores.senone",
        ),
        "cosine scores": (
            f"ivector-compute-dot-products {PAIRS} 'ark:{UNIT}' 'ark:{UNIT}' scores.kaldi",
            "senone verify --device cpu ark:x.ark trials >scores.senone",
        ),
    }


def make_data(folder: Path, embeddings: int, dim: int, speakers: int, trials: int) -> None:
    """Gaussian speakers with unequal numbers of utterances, and trials in no order, of which half are targets."""
    random = np.random.default_rng(1)
    weights = random.gamma(3, size=speakers)
    counts = 2 + random.multinomial(embeddings - 2 * speakers, weights / weights.sum())
    owners = np.repeat(np.arange(speakers), counts)
    starts = np.cumsum(counts) - counts
    keys = [f"id{owner:05}-recording-{row:07}" for row, owner in enumerate(owners)]
    mixing = random.normal(size=(dim, dim)) / dim**0.5 + 2 * np.eye(dim)
    centres = random.normal(size=(speakers, dim)) * np.geomspace(1.5, 0.05, dim)
    header = b" \0BFV \4" + struct.pack("<i", dim)
    with (folder / "x.ark").open("wb") as archive, (folder / "spk2utt").open("w") as spk2utt:
        for speaker, (start, count) in enumerate(zip(starts, counts, strict=True)):
            own = keys[start : start + count]
            rows = ((centres[speaker] + random.normal(size=(count, dim))) @ mixing + 1).astype("<f4")
            archive.writelines(key.encode() + header + row.tobytes() for key, row in zip(own, rows, strict=True))
            print(f"id{speaker:05}", *own, file=spk2utt)
    (folder / "utt2spk").write_text("".join(f"{key} {key[:7]}\n" for key in keys))
    first = random.integers(embeddings, size=trials)
    partner = starts[owners[first]] + random.integers(counts[owners[first]])
    second = np.where(random.random(trials) < 0.5, partner, random.integers(embeddings, size=trials))
    labels = np.where(owners[first] == owners[second], "target", "nontarget")
    lines = (f"{keys[a]} {keys[b]} {label}\n" for a, b, label in zip(first, second, labels, strict=True))
    (folder / "trials").write_text("".join(lines))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: str, folder: Path) -> tuple[float, float]:
    """Seconds on the clock, and of all processors' time."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{command}\n{result.stderr}")
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senone", type=Path)
    sizes = {"embeddings": 200_000, "dim": 512, "speakers": 5000, "lda-dim": 200, "trials": 1_000_000, "runs": 3}
    for name, default in {**sizes, "threads": len(os.sched_getaffinity(0))}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, help="keep the data here")
    args = parser.parse_args()
    if "KALDI_BIN" not in os.environ:
        parser.error("set KALDI_BIN to the folder of Kaldi's programs")
    programs = [str(args.senone.resolve().parent), os.path.abspath(os.environ["KALDI_BIN"]), os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(programs)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(args.threads)

    with tempfile.TemporaryDirectory() as temporary:
        folder = args.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        make_data(folder, args.embeddings, args.dim, args.speakers, args.trials)
        print(f"{'':14}{'Kaldi s':>9}{'ours s':>9}{'ratio':>7}{'Kaldi CPU s':>13}{'ours CPU s':>12}{'ratio':>7}  apart")
        for task, sides in commands(args.lda_dim).items():
            kaldi, ours = np.min([[run(side, folder) for side in sides] for _ in range(args.runs)], axis=0)
            wall, cpu = kaldi / ours
            line = f"{task:14}{kaldi[0]:9.3f}{ours[0]:9.3f}{wall:7.1f}{kaldi[1]:13.3f}{ours[1]:12.3f}{cpu:7.1f}"
            if task != "train":
                expected, found = (np.loadtxt(folder / f"scores.{side}", usecols=2) for side in ("kaldi", "senone"))
                line += f"  {np.abs(expected - found).max():.1e}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
