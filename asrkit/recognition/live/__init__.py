"""Online decoding: recognising audio as it arrives. `stream.py` is the way in."""
