"""Options that several commands share."""

from pathlib import Path

import click

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(path_type=Path)

encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", help="Of text files that are neither UTF-8 nor UTF-16."
)
channel = click.option("--channel", type=click.IntRange(1), help="Use only this channel, counted from 1.")
allow_pipes = click.option("--allow-pipes", is_flag=True, help="Run the shell commands in wav.scp.")
model = click.option("--model", type=EXISTING, help="A model folder.  [default: the bundled model]")
lexicon = click.option("--lexicon", type=EXISTING_FILE, help="Pronunciations, a word and its phones a line.")
lm = click.option("--lm", type=EXISTING_FILE, help="An ARPA language model.")
jobs = click.option("--jobs", "-j", type=click.IntRange(1), help="Cores to use.  [default: all]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
