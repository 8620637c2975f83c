"""Make sample_audio/ with a Piper voice. It needs `pip install piper-tts huggingface_hub`.

usage: samples.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = {
    "weather": "It was raining when we left the house this morning.",
    "train": "The next train to the city leaves in twenty minutes.",
    "window": "Please open the window and turn off the light.",
}


def main(folder):
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json")))
    for name, sentence in SENTENCES.items():
        samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
        soundfile.write(folder / f"{name}.wav", 0.7 * soxr.resample(samples, voice.config.sample_rate, 16000), 16000)
        (folder / f"{name}.txt").write_text(sentence + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
