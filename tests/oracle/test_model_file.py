"""A trained model, as the safetensors package reads it."""

import json
import os
import subprocess
import wave
from pathlib import Path

import numpy as np
from safetensors import safe_open


def test_holds_what_the_manual_says(tmp_path: Path) -> None:
    with wave.open(str(tmp_path / "a.wav"), "wb") as audio:
        audio.setparams((1, 2, 16000, 0, "NONE", ""))
        audio.writeframes(np.random.default_rng(1).integers(-999, 999, 16000, dtype="<i2").tobytes())
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    (tmp_path / "text").write_text("a NO ON\n")
    subprocess.run(
        [os.environ["SENONE_BUILD"] + "/bin/senone", "train", ".", "exp", "--epochs", "1"], cwd=tmp_path, check=True
    )

    with safe_open(tmp_path / "exp/model.safetensors", "np") as model:
        metadata = model.metadata()
        shapes = {name: model.get_tensor(name).shape for name in model.keys()}  # noqa: SIM118
    assert (metadata["senone_format"], metadata["token_kind"]) == ("1", "characters")
    assert sorted(json.loads(metadata["tokens"])) == ["<blk>", "N", "O", "▁"]
    assert json.loads(metadata["features"])["fbank"]["num_bins"] == 80
    assert 'type = "tdnnf"' in metadata["network"]
    expected = {
        "features.scale": (80,),
        "layer1.weight": (128, 240),
        "layer1.variance": (128,),
        "layer3.reduce.weight": (64, 512),
        "layer3.expand.bias": (256,),
        "layer15.weight": (4, 256),
    }
    assert {name: shapes[name] for name in expected} == expected
