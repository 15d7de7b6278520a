"""How training's time and memory grow with the corpus, and how long a large index takes to load.

Utterances name a few short files of noise and the network is tiny, so that arithmetic does not hide what each costs.
Times are user and system time on one thread. An epoch is a quarter of what five take beyond one, at best of three.
Loading is timed by a `senone train` that stops at its unknown preset, straight after it has read the lists.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import wave
from collections.abc import Callable, Iterable
from pathlib import Path

FILES = 20
WORDS = "ONE TWO THREE"
NETWORK = 'layers = [{type="tdnn", dim=16, width=3, activation="relu"}, {type="affine"}]'


def key(number: int) -> str:
    return f"s{number // 100:05}-{number:08}"


def write_lines(path: Path, numbers: Iterable[int], line: Callable[[int], str]) -> None:
    with path.open("w") as file:
        file.writelines(line(number) + "\n" for number in numbers)


def write_directory(folder: Path, count: int, shuffled: bool = False) -> Path:
    folder.mkdir(exist_ok=True)
    values: dict[str, Callable[[int], str]] = {
        "wav.scp": lambda n: f"{key(n)} {folder.parent}/{n % FILES}.wav",
        "text": lambda n: f"{key(n)} {WORDS}",
        "utt2spk": lambda n: f"{key(n)} {key(n)[:6]}",
    }
    for name, line in values.items():
        write_lines(folder / name, random.sample(range(count), count) if shuffled else range(count), line)
    return folder


def run(expected: str, *command: object) -> tuple[float, int]:
    """Its seconds and its peak of memory in bytes. A small program measures them, since a child inherits our peak."""
    timed = ["/usr/bin/time", "-f", "%U %S %M", *map(str, command)]
    log = subprocess.run(timed, env=os.environ | {"OMP_NUM_THREADS": "1"}, capture_output=True, text=True, check=False)
    if expected not in log.stderr:
        raise RuntimeError(log.stderr)
    user, system, kilobytes = log.stderr.splitlines()[-1].split()
    return float(user) + float(system), 1024 * int(kilobytes)


def measure_training(senone: Path, folder: Path, count: int) -> tuple[float, int]:
    data = write_directory(folder / "data", count)
    command = senone, "train", data, folder / "out", "--restart", "--device=cpu", "--model", folder / "net.toml"
    options = "--speed-change=0", "--batch-seconds=20", "--valid-share=0"
    one, five = (min(run("wrote", *command, *options, "--epochs", epochs) for _ in range(3)) for epochs in (1, 5))
    return (five[0] - one[0]) / 4, five[1]


def measure_loading(senone: Path, folder: Path, count: int) -> None:
    def load(name: str, data: Path) -> None:
        seconds, peak = run("no-preset", senone, "train", data, folder / "out", "--device=cpu", "--model=no-preset")
        print(f"{count} utterances, {name}: loaded in {seconds:.1f} s and {peak / 1e6:.0f} MB", flush=True)

    load("sorted directory", write_directory(folder / "data", count))
    load("shuffled directory", write_directory(folder / "data", count, shuffled=True))
    table, manifest = folder / "list.tsv", folder / "list.jsonl"
    write_lines(table, range(-1, count), lambda n: "path\ttext" if n < 0 else f"/audio/{key(n)}.wav\t{WORDS}")
    load("TSV", table)
    line = json.dumps({"audio_filepath": "/audio/KEY.wav", "duration": 3.45, "text": WORDS})
    write_lines(manifest, range(count), lambda n: line.replace("KEY", key(n)))
    load("JSON Lines", manifest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("senone", type=Path)
    parser.add_argument("--utterances", type=int, default=40_000, help="in the smaller corpus; 0 leaves training out")
    parser.add_argument("--index", type=int, default=5_000_000, help="utterances to load; 0 leaves that out")
    options = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "net.toml").write_text(NETWORK)
        for number in range(FILES):
            with wave.open(str(folder / f"{number}.wav"), "w") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                file.writeframes(random.randbytes(3200 + 80 * number))
        if count := options.utterances:
            small, large = (measure_training(options.senone, folder, size) for size in (count, 10 * count))
            added = (large[1] - small[1]) / (9 * count) - len(key(0) + WORDS)
            print(f"an epoch of {count} and {10 * count} utterances: {small[0]:.3f} and {large[0]:.3f} s")
            print(f"each added utterance: {added:.0f} bytes beyond its key and transcript", flush=True)
        if options.index:
            measure_loading(options.senone, folder, options.index)


if __name__ == "__main__":
    main()
