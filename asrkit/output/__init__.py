"""Writing results as text, JSON, CTM, TRN, CSV, TextGrids and subtitles, and as pictures and reports."""

from asrkit.output.destination import print_lines
from asrkit.output.writer import FORMATS, format_for, write_transcripts

__all__ = ["FORMATS", "format_for", "print_lines", "write_transcripts"]
