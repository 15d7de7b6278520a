"""Times the nnet1 trainers and nnet-forward beside Kaldi's, as whole commands on the CPU.

    KALDI_BIN=... python bench/compare_nnet1.py build/bin/senone [--threads N]
    python bench/compare_nnet1.py build/bin/senone --gpu

"Products" is the time that Senone's profile gives to matrix products: what would be left if all else took no time.
With --gpu it sets nnet-train-frmshuff, reading an archive, beside the bare step of `senone bench train`.
"""

import argparse
import json
import math
import os
import re
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BINS = 40
SPLICED = 11 * BINS


def line(marker: str, inputs: int, outputs: int, tags: str = "") -> str:
    return f"<{marker}> <InputDim> {inputs} <OutputDim> {outputs} {tags}\n"


def classifier(widths: list[int]) -> str:
    """Sigmoid layers, and a softmax at the end."""
    text = ""
    for i in range(1, len(widths)):
        text += line("AffineTransform", widths[i - 1], widths[i], f"<ParamStddev> {widths[i - 1] ** -0.5} <BiasMean> 0")
        text += line("Sigmoid" if i + 1 < len(widths) else "Softmax", widths[i], widths[i])
    return text


@dataclass
class Model:
    name: str
    prototype: str
    trainer: str
    frames: int
    spliced: bool = True


CONVOLUTION = line("ConvolutionalComponent", SPLICED, 33 * 128, "<PatchDim> 8 <PatchStep> 1 <PatchStride> 40") + line(
    "MaxPoolingComponent", 33 * 128, 11 * 128, "<PoolSize> 3 <PoolStep> 3 <PoolStride> 128"
)
MODELS = [
    Model("DNN 3 x 256", classifier([SPLICED, 256, 256, 256, 1000]), "frmshuff", 100000),
    Model("DNN 3 x 512", classifier([SPLICED, 512, 512, 512, 1000]), "perutt", 50000),
    Model("DNN 6 x 2048", classifier([SPLICED, *[2048] * 6, 3456]), "frmshuff", 8000),
    Model("CNN", CONVOLUTION + classifier([11 * 128, 1024, 1000]), "frmshuff", 20000),
    Model(
        "LSTM 320",
        line("LstmProjected", BINS, 200, "<CellDim> 320") + classifier([200, 1000]),
        "multistream",
        30000,
        False,
    ),
    Model(
        "BLSTM 2 x 800",
        line("BlstmProjected", BINS, 512, "<CellDim> 800")
        + line("BlstmProjected", 512, 512, "<CellDim> 800")
        + classifier([512, 3456]),
        "multistream-perutt",
        12000,
        False,
    ),
]


def write_tables(folder: Path, frames: int, dim: int) -> None:
    """Utterances of 2 to 6 s, with labels below 1,000."""
    random = np.random.default_rng(1)
    noise = random.standard_normal((4096, dim), np.float32)
    posterior = np.dtype([("a", "i1"), ("count", "<i4"), ("b", "i1"), ("label", "<i4"), ("c", "i1"), ("weight", "<f4")])
    with (folder / "feats.ark").open("wb") as features, (folder / "targets.ark").open("wb") as targets:
        for number in range(frames // 400):
            rows, first = int(random.integers(200, 600)), int(random.integers(3000))
            key = f"u{number:06} \0B".encode()
            features.write(key + b"FM " + struct.pack("<bibi", 4, rows, 4, dim) + noise[first : first + rows].tobytes())
            labels = np.full(rows, np.array((4, 1, 4, 0, 4, 1), posterior))
            labels["label"] = random.integers(1000, size=rows)
            targets.write(key + struct.pack("<bi", 4, rows) + labels.tobytes())


def run(command: str, folder: Path) -> tuple[float, str]:
    """Gives the seconds and the log."""
    start = time.perf_counter()
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command}\n{done.stderr}")
    return time.perf_counter() - start, done.stderr


def initialize(senone: Path, folder: Path, name: str, prototype: str) -> None:
    (folder / "proto").write_text(prototype)
    run(f"'{senone}' nnet-initialize proto {name}", folder)


def compare_on_cpu(senone: Path, folder: Path, runs: int) -> None:
    print("| Model | Tool | Kaldi (s) | Senone (s) | Products (s) | Kaldi / Senone | Kaldi / products |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for model in MODELS:
        write_tables(folder, model.frames, BINS)
        initialize(senone, folder, "in", model.prototype)
        options = "--use-gpu=no" + (" --feature-transform=splice" if model.spliced else "")
        for tool, arguments in [
            (f"nnet-train-{model.trainer}", "--learn-rate=1e-4 ark:feats.ark ark:targets.ark in out"),
            ("nnet-forward", "in ark:feats.ark ark:/dev/null"),
        ]:
            theirs = ours = math.inf
            for _ in range(runs):
                theirs = min(theirs, run(f'"$KALDI_BIN"/{tool} {options} {arguments}', folder)[0])
                ours = min(ours, run(f"'{senone}' {tool} {options} {arguments}", folder)[0])
            profile = run(f"'{senone}' {tool} --profile {options} {arguments}", folder)[1]
            products = sum(map(float, re.findall(r"^AddMatMat\S* +\d+ +([\d.]+)", profile, re.MULTILINE))) / 1000
            ratios.append(theirs / ours)
            figures = " | ".join(f"{x:.2f}" for x in (theirs, ours, products, theirs / ours, theirs / products))
            print(f"| {model.name} | `{tool}` | {figures} |", flush=True)
    print(f"\nGeometric mean of Kaldi / Senone: {math.prod(ratios) ** (1 / len(ratios)):.2f}")


def compare_on_gpu(senone: Path, folder: Path, frames: int) -> None:
    bench = subprocess.check_output(
        [senone, "bench", "train", "--workload", "dnn-256", "--json", "--device", "cuda"], text=True
    )
    bare = json.loads(bench)["ms_per_step"]
    print(f"dnn-256: {bare:.3f} ms a step")
    initialize(senone, folder, "in", MODELS[2].prototype)
    for dim, options in [(BINS, "--feature-transform=splice"), (SPLICED, "")]:
        write_tables(folder, frames, dim)
        seconds, log = run(f"'{senone}' nnet-train-frmshuff {options} ark:feats.ark ark:targets.ark in out", folder)
        step = 256000 / float(re.findall(r"processing (\S+) frames", log)[0])
        print(f"{dim} columns: {step:.3f} ms a step, {bare / step:.0%} of that rate; {seconds:.1f} s in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senone", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=2, help="a time is the least of this many")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--gpu-frames", type=int, default=3000000)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(args.threads)
    senone = args.senone.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        initialize(senone, folder, "splice", line("Splice", BINS, SPLICED, "<BuildVector> -5:5 </BuildVector>"))
        if args.gpu:
            compare_on_gpu(senone, folder, args.gpu_frames)
        else:
            compare_on_cpu(senone, folder, args.runs)


if __name__ == "__main__":
    main()
