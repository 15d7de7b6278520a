"""Times the feature tools beside Kaldi's, as whole commands, and reports how far apart their results are.

    KALDI_BIN=... python bench/compare_features.py build/kaldi ../shared/data/an4

sox converts the folder's audio, which must be at 16 kHz, to WAV: once as it is, and once joined into a few long files.
Each side's time is the least of a few runs, taken in turn.
"""

import argparse
import os
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from compare_backend import run

LONG_FILES = 4
TASKS = {
    "MFCC": "compute-mfcc-feats scp:short.scp",
    "MFCC, no dither": "compute-mfcc-feats --dither=0 scp:short.scp",
    "MFCC, no dither, long files": "compute-mfcc-feats --dither=0 scp:long.scp",
    "MFCC, no dither, 8 kHz": "compute-mfcc-feats --dither=0 --sample-frequency=8000 --allow-downsample scp:short.scp",
    "80 bins": "compute-fbank-feats --num-mel-bins=80 scp:short.scp",
    "80 bins, long files": "compute-fbank-feats --num-mel-bins=80 scp:long.scp",
    "80 bins, no dither": "compute-fbank-feats --dither=0 --num-mel-bins=80 scp:short.scp",
    "80 bins, no dither, long files": "compute-fbank-feats --dither=0 --num-mel-bins=80 scp:long.scp",
    "copy": "copy-feats ark:plain.ark",
    "copy, compressing": "copy-feats --compress ark:plain.ark",
    "copy, expanding": "copy-feats ark:compressed.ark",
}


def make_data(audio: Path, folder: Path, kaldi: Path) -> None:
    clips = sorted(path for path in audio.resolve().rglob("*") if path.suffix in {".flac", ".wav", ".sph"})
    groups = {"short": [[clip] for clip in clips], "long": [clips[i::LONG_FILES] for i in range(LONG_FILES)]}
    for name, files in groups.items():
        for index, parts in enumerate(files):
            subprocess.run(["sox", *parts, "-b", "16", folder / f"{name}{index}.wav"], check=True)
        (folder / f"{name}.scp").write_text("".join(f"{name}{i} {name}{i}.wav\n" for i in range(len(files))))
    run(f"{kaldi}/{TASKS['80 bins, no dither']} ark:plain.ark", folder)
    run(f"{kaldi}/{TASKS['copy, compressing']} ark:compressed.ark", folder)


def read_values(archive: Path, kaldi: Path) -> np.ndarray:
    """All the values of an archive, as Kaldi reads them."""
    data = subprocess.run([kaldi / "copy-feats", f"ark:{archive}", "ark:-"], capture_output=True, check=True).stdout
    matrices, offset = [], 0
    while offset < len(data):
        offset = data.index(b"\0BFM ", offset) + 15
        rows, cols = struct.unpack("<xixi", data[offset - 10 : offset])
        matrices.append(np.frombuffer(data, "<f4", rows * cols, offset))
        offset += 4 * rows * cols
    return np.concatenate(matrices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tools", type=Path, help="the folder of links under Kaldi's names")
    parser.add_argument("audio", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, help="keep the data here")
    args = parser.parse_args()
    if "KALDI_BIN" not in os.environ:
        parser.error("set KALDI_BIN to the folder of Kaldi's programs")
    kaldi = Path(os.environ["KALDI_BIN"]).resolve()
    sides = {"kaldi": kaldi, "ours": args.tools.resolve()}
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(args.threads)

    with tempfile.TemporaryDirectory() as temporary:
        folder = args.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "compressed.ark").exists():
            make_data(args.audio, folder, kaldi)
        print(f"{'':31}{'Kaldi s':>9}{'ours s':>9}{'ratio':>7}{'Kaldi CPU s':>13}{'ours CPU s':>12}{'ratio':>7}  apart")
        for task, command in TASKS.items():
            times = []
            for _ in range(args.runs):
                for side in sides:
                    (folder / side).unlink(missing_ok=True)
                times.append([run(f"{tools}/{command} ark:{side}", folder) for side, tools in sides.items()])
            theirs, ours = np.min(times, axis=0)
            wall, cpu = theirs / ours
            line = f"{task:31}{theirs[0]:9.3f}{ours[0]:9.3f}{wall:7.1f}{theirs[1]:13.3f}{ours[1]:12.3f}{cpu:7.1f}"
            if command.startswith("copy") or "--dither=0" in command:
                apart = np.abs(read_values(folder / "kaldi", kaldi) - read_values(folder / "ours", kaldi))
                line += f"  {apart.max():.1e}, {np.count_nonzero(apart > 1e-3)} of {apart.size} above 1e-3"
            print(line, flush=True)


if __name__ == "__main__":
    main()
