"""The `asrkit` command as a process of its own: a quick start, a quick exit, and a clean stop on a signal."""

import gc
import os

from asrkit._core.signals import stopping_cleanly


def run() -> None:
    """Run the command line. This is what the `asrkit` script calls."""
    with stopping_cleanly():
        # asrkit has threads of its own, and idle BLAS threads would spin.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        gc.set_threshold(50_000)  # Imports make many objects, and no garbage.
        from asrkit.cli import main

        try:
            main(prog_name="asrkit")
        finally:
            gc.freeze()  # This saves the exit from searching all those objects once more.


if __name__ == "__main__":
    run()
