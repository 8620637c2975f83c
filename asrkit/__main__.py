"""`asrkit` as a process of its own, where start-up and exit are a large part of a short job."""

import gc
import os


def run() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # asrkit has its own threads, and idle ones spin
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    from asrkit.cli import main

    try:
        main(prog_name="asrkit")
    finally:
        gc.freeze()  # so that the exit does not search them all once more


if __name__ == "__main__":
    run()
