"""GMM-HMM speech recognition and forced alignment.

Examples
--------
>>> import asrkit
>>> "this morning" in asrkit.load().transcribe("sample_audio/weather.wav").text
True
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that `asrkit --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
