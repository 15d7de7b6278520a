"""Times `senone train`, `transcribe` and `embed` on a synthetic corpus of WAV files, beside torch_pipeline.py.

    python bench/compare_pipeline.py build/bin/senone cuda [--hours 10]

Speeds are in hours of audio a second, and a ratio over 1 is in Senone's favour. Neither side validates.

whole   From the process's start to its end. PyTorch trains for only --seconds, so its figure is what its start and
        its steady speed would give for as much audio as Senone had.
steady  Senone: the later half of training; or what a corpus three times as large adds to the time.
        PyTorch: after a step of each shape; or a second pass over the corpus.
busy    From --profile, which is on while Senone trains. The share of the steps is a little high, since it also has
        the device's work in setting up the weights.
"""

import argparse
import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
import time
import wave
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

BENCH = Path(__file__).resolve().parent
RATE = 16000
RECORDINGS = 400
FIRST_STEP, WHOLE, STEADY = "first step, s", "whole, h/s", "steady, h/s"
Figures = dict[str, float]
Result = TypeVar("Result")


def write_corpus(data: Path, hours: float, longest: float) -> float:
    """Utterances are tones in noise, and links to the first few hundred. Gives their true hours."""
    data.mkdir()
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 8))) for _ in range(1000)]
    times = np.arange(int(2 * longest * RATE)) / RATE
    tones = np.sin(2000 * times + 300 * np.sin(5 * times)) * np.sin(9 * times)
    sound = (8000 * tones + np.random.default_rng(0).normal(0, 300, len(times))).astype("<i2")
    lengths = [draw.randint(RATE, int(longest * RATE)) for _ in range(RECORDINGS)]
    tables = defaultdict(list)
    index, total = 0, 0.0
    while total < hours * 3600:
        key, samples = f"{index:07}", lengths[index % RECORDINGS]
        path = data / f"{key}.wav"
        if index < RECORDINGS:
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, RATE, samples, "NONE", ""))
                file.writeframes(sound[draw.randrange(len(sound) - samples) :][:samples].tobytes())
        else:
            path.hardlink_to(data / f"{index % RECORDINGS:07}.wav")
        text = " ".join(draw.choices(words, k=2 * samples // RATE))
        row = {"wav.scp": path, "text": text, "utt2spk": f"speaker{index % 4}", "utt2dur": samples / RATE}
        for name, value in row.items():
            tables[name].append(f"{key} {value}\n")
        index, total = index + 1, total + samples / RATE
    for name, lines in tables.items():
        (data / name).write_text("".join(lines))
    return total / 3600


class Run:
    """A finished command, with the seconds from its start at which each line of its log came."""

    def __init__(self, limit: float, *arguments: object) -> None:
        command = ["timeout", "--verbose", "--kill-after=2", *map(str, (limit, *arguments))]
        with tempfile.TemporaryFile("w+") as output:
            self.start = time.monotonic()
            with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True) as process:
                self.log = [(time.monotonic() - self.start, line) for line in process.stderr or ()]
            self.seconds = time.monotonic() - self.start
            output.seek(0)
            self.output = output.read()
        if process.returncode != 0:
            raise RuntimeError(" ".join(command) + "\n" + "".join(line for _, line in self.log[-20:]))

    def find(self, start: str) -> tuple[float, str]:
        return next(entry for entry in self.log if entry[1].startswith(start))


class Comparison:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.data, self.longer, self.sample = folder / "data", folder / "longer", folder / "sample"
        self.hours = write_corpus(self.data, options.hours, longest=20)
        self.more_hours = write_corpus(self.longer, 3 * options.hours, longest=20) - self.hours
        write_corpus(self.sample, 0.005, longest=2)

    def senone(self, *arguments: object) -> Run:
        return Run(self.options.limit, self.options.senone, *arguments, "--device", self.options.device)

    def train(self, data: Path, out: str, epochs: int, *more: object) -> Run:
        schedule = "--epochs", epochs, "--batch-seconds", self.options.batch_seconds, "--valid-share", 0
        return self.senone("train", data, self.folder / out, "--restart", *schedule, *more)

    def train_recogniser(self, data: Path, out: str, epochs: int) -> Run:
        return self.train(data, out, epochs, "--model", self.options.model, "--tokens", "characters", "--profile")

    def pytorch(self, task: str, data: Path, seconds: float = 0) -> Run:
        options = self.options
        preset = options.speaker_model if task == "embed" else options.model
        command = sys.executable, BENCH / "torch_pipeline.py", task, BENCH.parent / f"src/model/presets/{preset}.toml"
        loading = "--workers", options.workers, "--batch-seconds", options.batch_seconds, "--device", options.device
        return Run(options.limit, *command, data, *loading, "--seconds", seconds, "--out", self.folder / "theirs")

    def preparations(self) -> list[Callable[[], object]]:
        """They make the models for inference, and bring both sides' libraries into the page cache."""
        speaker = "--task", "speaker", "--model", self.options.speaker_model, "--vad=none", "--normalize=utterance"
        return [
            partial(self.train_recogniser, self.sample, "transcribe", 1),
            partial(self.train, self.sample, "embed", 1, *speaker),
            partial(self.pytorch, "train", self.sample),
        ]

    def ours(self, task: str) -> Figures:
        if task == "train":
            return self.our_training()
        table = [f"ark:{self.folder}/ours"] if task == "embed" else []
        run, longer = (self.senone(task, self.folder / task, data, *table) for data in (self.data, self.longer))
        less, more = (each.seconds - each.find("device:")[0] for each in (run, longer))
        return {WHOLE: self.hours / run.seconds, STEADY: self.more_hours / (more - less)}

    def our_training(self) -> Figures:
        run = self.train_recogniser(self.data, "train", self.options.epochs)
        records = map(json.loads, (self.folder / "train/metrics.jsonl").read_text().splitlines())
        stretches = [record for record in records if record["type"] == "training"]
        ends = np.array([stretch["seconds"] for stretch in stretches])
        spans = np.diff(ends, prepend=0)
        hours = spans * [stretch["audio_seconds_per_second"] / 3600 for stretch in stretches]
        half = len(spans) // 2
        profile_end, idle = run.find("idle:")
        busy = 100 - float(re.findall(r"([\d.]+)%", idle)[0])
        return {
            # The first stretch ends a few steps in.
            FIRST_STEP: run.find("trained in")[0] - ends[-1] + ends[0],
            WHOLE: hours.sum() / run.seconds,
            STEADY: hours[half:].sum() / spans[half:].sum(),
            "busy, % of the command": busy,
            "busy, % of the steps": busy * (profile_end - run.find("device:")[0]) / ends[-1],
        }

    def theirs(self, task: str) -> Figures:
        run = self.pytorch(task, self.data, self.options.seconds)
        times = json.loads(run.output)
        warm, speed = times["warm"] - run.start, times["speed"] / 3600
        if task != "train":
            return {WHOLE: self.hours / warm, STEADY: speed}
        hours = self.hours * self.options.epochs
        return {FIRST_STEP: times["first_step"] - run.start, WHOLE: hours / (warm + hours / speed), STEADY: speed}


def show(task: str, theirs: Figures, ours: Figures) -> None:
    for name in theirs | ours:
        cells = [side.get(name) for side in (theirs, ours)]
        if name in theirs and name in ours:
            cells.append(theirs[name] / ours[name] if name == FIRST_STEP else ours[name] / theirs[name])
        print(f"{task:12}{name:24}" + "".join(" " * 10 if x is None else f"{x:10.3g}" for x in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senone", type=Path)
    parser.add_argument("device", choices=("cpu", "cuda"))
    for name, default, meaning in (
        ("hours", 10.0, "of audio"),
        ("model", "tdnnf-medium", "a preset"),
        ("speaker-model", "ecapa", "a preset"),
        ("batch-seconds", 103.0, "of audio in a step; Senone chooses the default for 10 hours"),
        ("epochs", 10, "of training"),
        ("seconds", 5.0, "for which PyTorch's training is timed"),
        ("workers", len(os.sched_getaffinity(0)) - 1, "PyTorch's"),
        ("limit", 60.0, "the seconds after which a command counts as failed"),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default, help=f"{meaning} (default: {default})")
    options = parser.parse_args()
    options.senone = options.senone.resolve()
    failures = []

    def attempt(part: Callable[[], Result]) -> Result | None:
        try:
            return part()
        except Exception as error:
            failures.append(error)
            print(f"failed: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
            return None

    with tempfile.TemporaryDirectory() as temporary:
        comparison = Comparison(options, Path(temporary))
        with ThreadPoolExecutor(options.workers + 1) as pool:
            pool.map(attempt, comparison.preparations())
        print(f"{comparison.hours:.3g} hours; {options.model} and {options.speaker_model} on {options.device}")
        print(f"{'':36}{'PyTorch':>10}{'Senone':>10}{'ratio':>10}", flush=True)
        for task in ("train", "transcribe", "embed"):
            ours, theirs = (attempt(partial(side, task)) or {} for side in (comparison.ours, comparison.theirs))
            show(task, theirs, ours)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
