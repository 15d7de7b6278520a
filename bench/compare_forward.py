"""Times nnet-forward beside batched PyTorch, from an archive of features to one of log posteriors in /dev/null.

    python bench/compare_forward.py build/bin/senone cuda [--frames 3000000]

The network splices 11 frames into 6 x 2048 sigmoids and 3,456 classes, in bf16. PyTorch's copies to the host overlap
with its next batch. Speeds are in thousands of frames a second.

whole   From the process's start to its end.
steady  Senone: as its log says, once the model is loaded. PyTorch: a second pass.
"""

import argparse
import os
import re
import struct
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from compare_nnet1 import BINS, MODELS, SPLICED, initialize, line, run, write_tables

BATCH_FRAMES = 8192
WIDTHS = [SPLICED, *[2048] * 6, 3456]


def read_batches(archive: Path) -> Iterator[list[tuple[bytes, Any]]]:
    batch, frames = [], 0
    with archive.open("rb") as file:
        while header := file.read(23):
            rows = struct.unpack("<bibi", header[-10:])[1]
            batch.append((header[:14], np.frombuffer(file.read(4 * rows * BINS), np.float32).reshape(rows, BINS)))
            if (frames := frames + rows) >= BATCH_FRAMES:
                yield batch
                batch, frames = [], 0
    if batch:
        yield batch


def run_pytorch(archive: Path, device: str) -> None:
    """Prints the clock after each of two passes."""
    import torch

    layers = [torch.nn.Linear(*pair) for pair in zip(WIDTHS, WIDTHS[1:], strict=False)]
    network = torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.Sigmoid())][:-1])
    network.to(device, torch.bfloat16)
    on_gpu = device == "cuda"
    buffers = [torch.empty(2 * BATCH_FRAMES, WIDTHS[-1], pin_memory=on_gpu) for _ in range(2)]
    copier = torch.get_device_module(device).Stream()

    def start(batch: list[tuple[bytes, Any]], buffer: Any) -> Any:
        padded = np.concatenate([np.pad(features, ((5, 5), (0, 0)), "edge") for _, features in batch])
        x = torch.from_numpy(padded).to(device, non_blocking=True).bfloat16()
        y = network(x.flatten().unfold(0, SPLICED, BINS)).log_softmax(1, dtype=torch.float32)
        copier.wait_stream(torch.get_device_module(device).current_stream())
        with torch.get_device_module(device).stream(copier):
            buffer[: len(y)].copy_(y, non_blocking=True)
            return batch, buffer, y, copier.record_event() if on_gpu else None

    def finish(batch: list[tuple[bytes, Any]], buffer: Any, _: Any, arrived: Any) -> None:
        if arrived:
            arrived.synchronize()
        scores = buffer.numpy()
        for header, features in batch:
            out.write(header + struct.pack("<ibi", len(features), 4, WIDTHS[-1]))
            out.write(scores[: len(features)])
            scores = scores[len(features) + 10 :]

    with open(os.devnull, "wb") as out, torch.inference_mode():
        for _ in range(2):
            queued = []
            for number, batch in enumerate(read_batches(archive)):
                queued.append(start(batch, buffers[number % 2]))
                if len(queued) == 2:
                    finish(*queued.pop(0))
            finish(*queued.pop())
            print(time.monotonic(), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senone", type=Path)
    parser.add_argument("device", choices=("cpu", "cuda"))
    parser.add_argument("--frames", type=int, default=3000000)
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        return run_pytorch(options.peer, options.device)
    senone, thousands = options.senone.resolve(), options.frames / 1000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder, options.frames, BINS)
        initialize(senone, folder, "splice", line("Splice", BINS, SPLICED, "<BuildVector> -5:5 </BuildVector>"))
        initialize(senone, folder, "model", MODELS[2].prototype)
        flags = f"--use-gpu={'yes' if options.device == 'cuda' else 'no'} --precision=bf16 --apply-log=true"
        command = f"'{senone}' nnet-forward {flags} --feature-transform=splice model ark:feats.ark ark:/dev/null"
        seconds, log = run(command, folder)
        ours = thousands / seconds, float(re.findall(r"fps ([\d.e+]+)", log)[0]) / 1000
        started = time.monotonic()
        log = run(f"'{sys.executable}' '{Path(__file__).resolve()}' - {options.device} --peer feats.ark", folder)[1]
        first, second = map(float, log.split()[-2:])
        theirs = thousands / (first - started), thousands / (second - first)
    print(f"{'':8}{'PyTorch':>10}{'Senone':>10}{'ratio':>10}")
    for name, their, our in zip(("whole", "steady"), theirs, ours, strict=True):
        print(f"{name:8}{their:10.4g}{our:10.4g}{our / their:10.3g}")


if __name__ == "__main__":
    main()
