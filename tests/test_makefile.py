"""`make run` starts only from a Python that is recent enough."""

import shutil
import subprocess
import sys

import pytest

from conjoint_core.resources import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

PYTHON_3_9 = f"""#!/bin/sh
exec "{sys.executable}" -c "import sys; sys.version_info = (3, 9, 0); $2"
"""


def make(folder, *arguments):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy2(ROOT / name, folder)
    return subprocess.run(["make", *arguments], cwd=folder, capture_output=True, text=True)


def old_python(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PYTHON_3_9)
    path.chmod(0o755)
    return path


def test_an_old_python_is_refused_before_anything_is_made(tmp_path):
    ran = make(tmp_path, "run", f"PYTHON={old_python(tmp_path / 'python')}")
    assert ran.returncode != 0
    assert "needs Python 3.11" in ran.stderr
    assert not (tmp_path / ".venv").exists()


def test_only_a_stale_venv_is_made_anew(tmp_path):
    python = old_python(tmp_path / ".venv" / "bin" / "python")
    python.with_name("pip").touch()
    (tmp_path / ".venv" / "installed").touch()
    assert "venv --clear" in make(tmp_path, "--dry-run", "run").stdout
    python.unlink()
    python.symlink_to(sys.executable)
    planned = make(tmp_path, "--dry-run", "run").stdout
    assert "conjoint-lab" in planned
    assert "venv --clear" not in planned
