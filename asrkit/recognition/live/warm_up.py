"""Loading the encoder and compiling the kernels before a stream begins, so that no chunk has to wait for that."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from asrkit._core.parallel import single_threaded_blas
from asrkit.acoustic_model import AcousticModel
from asrkit.recognition.live.audio import LiveAudio
from asrkit.recognition.noise import is_noise
from asrkit.recognition.transcriber import Transcriber
from asrkit.search.online import OnlineSearch
from asrkit.transcript import Word

_SECONDS, _PITCH, _SYLLABLES_A_SECOND = 2.0, 120, 3
_done: WeakKeyDictionary[AcousticModel, set[tuple[bool, ...]]] = WeakKeyDictionary()


@single_threaded_blas()
def warm_up(transcriber: Transcriber) -> None:
    """Take a buzz through each step that speech goes through, whether or not it would be taken for speech."""
    commands, done = transcriber.commands, _done.setdefault(transcriber.acoustic, set())
    if (kind := (bool(commands), bool(commands and commands.verifier), transcriber.digits)) in done:
        return
    audio = LiveAudio(transcriber.acoustic)
    rate = transcriber.acoustic.front_end.sample_rate
    times = np.arange(int(_SECONDS * rate), dtype=np.float32) / rate
    audio.add((times * _PITCH % 1 - 0.5) * np.sin(np.pi * _SYLLABLES_A_SECOND * times) ** 4)
    audio.take_all()
    audio.may_be_speech()
    # With a reward for each word, the search finds some in any sound.
    passes = transcriber.open_passes
    passes = replace(passes, weights=replace(passes.weights, word_penalty=-20.0))
    search = OnlineSearch(passes.decoder, passes.weights, passes.beams, passes.acoustic.frame_seconds)
    search.advance(audio.scores(0))
    transcriber.words_so_far(search.so_far(passes.beams.lattice))
    speech, _ = audio.speech()
    lattice, adapted, _ = passes.finish(speech, search.lattice(), None)
    is_noise(passes, lattice, speech)
    passes.alignment([lattice], [adapted], passes.acoustic.scorer)
    lattice.nbest(1)
    replace(transcriber, commands=None).read(lattice, audio.noises())
    transcriber.results(lattice, speech, adapted, 0.0, audio.noises())
    transcriber.written([Word("one", 0.0, 0.0)])
    done.add(kind)
