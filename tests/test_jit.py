import os
import subprocess
import sys

KERNEL = """
from asrkit._core.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), len(double.stats.cache_hits))
"""


def test_a_kernel_is_cached_and_a_full_disk_or_a_damaged_cache_costs_only_time(tmp_path):
    def answer_and_hits(first_line=""):
        program = f"{first_line}\nimport doubling"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment).split()

    (tmp_path / "doubling.py").write_text(KERNEL)
    assert answer_and_hits("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))") == [b"42", b"0"]
    assert [answer_and_hits() for _ in range(2)] == [[b"42", b"0"], [b"42", b"1"]]
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert answer_and_hits() == [b"42", b"0"]
