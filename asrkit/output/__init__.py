"""Results, written for other programs and for people."""

from asrkit.output.destination import print_lines, refuse_overwrite
from asrkit.output.writer import FORMATS, format_for, write_transcripts

__all__ = ["FORMATS", "format_for", "print_lines", "refuse_overwrite", "write_transcripts"]
