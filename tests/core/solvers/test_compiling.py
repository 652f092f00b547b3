"""The cache of compiled code, in a small package that is upgraded between processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conjoint_core.solvers.compiled import compiling

HELPER = "solvers/vectors/helper.py"
pytestmark = pytest.mark.slow

SOURCES = {
    "__init__.py": "",
    "words.py": "TITLE = 'A study'",
    "constants.py": "OFFSET = 1",
    HELPER: """
from lab.solvers.compiled.compiling import inlined

@inlined
def scaled(x):
    return 10 * x
""",
    "solvers/kernel.py": """
from lab.solvers.compiled.compiling import compiled
from lab.constants import OFFSET
from lab.solvers.vectors.helper import scaled
from lab.words import TITLE

@compiled
def kernel(x):
    return scaled(x) + OFFSET
""",
}
SCRIPT = """
from lab.solvers.kernel import kernel
print(kernel(2), "cached" if kernel.stats.cache_hits else "compiled")
"""


def answer(package):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    command = [sys.executable, "-B", "-c", SCRIPT]
    ran = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.strip()


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def cached(package, suffix):
    (file,) = (package.parent / "cache").rglob(f"*.{suffix}")
    return file


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "lab"
    (folder / HELPER).parent.mkdir(parents=True)
    for name, source in SOURCES.items():
        (folder / name).write_text(source)
    (folder / "solvers" / "compiled").mkdir()
    shutil.copy(Path(compiling.__file__), folder / "solvers" / "compiled")
    assert answer(folder) == "21 compiled"
    return folder


def test_only_what_is_compiled_in_forces_a_recompile(package):
    edit(package / "words.py", "A study", "Another")
    assert answer(package) == "21 cached"
    edit(package / HELPER, "10", "20")
    assert answer(package) == "41 compiled"
    edit(package / "constants.py", "1", "2")
    assert answer(package) == "42 compiled"


def test_a_fresh_index_does_not_vouch_for_old_code(package):
    old_code = cached(package, "nbc").read_bytes()
    edit(package / HELPER, "10", "20")
    answer(package)
    cached(package, "nbc").write_bytes(old_code)
    assert answer(package) == "41 compiled"


def cut_short(content):
    return content[: len(content) // 2]


def with_one_bit_flipped(content):
    changed = bytearray(content)
    changed[len(content) // 3] ^= 1
    return changed


@pytest.mark.parametrize(
    ("suffix", "damage"), [("nbi", cut_short), ("nbc", cut_short), ("nbc", with_one_bit_flipped)]
)
def test_a_damaged_file_is_replaced(package, suffix, damage):
    file = cached(package, suffix)
    file.write_bytes(damage(file.read_bytes()))
    assert answer(package) == "21 compiled"
    assert answer(package) == "21 cached"


def test_a_file_that_can_be_neither_read_nor_replaced_only_costs_time(package):
    index = cached(package, "nbi")
    index.unlink()
    index.mkdir()
    assert answer(package) == "21 compiled"
