import os
import subprocess
import sys

import pytest

from genesift.errors import UserError
from genesift.kernels.device import require_cuda

KERNELS = """
from genesift.kernels.device import kernel

@kernel
def one():
    return 1

@kernel
def two():
    return 2
"""

CALL_THEM = """
import genesift
genesift.__path__.append(".")
from genesift import example
print(example.one() + example.two())
"""


def test_says_once_that_it_compiles_and_nothing_on_a_cache_hit(tmp_path):
    (tmp_path / "example.py").write_text(KERNELS)
    first, second = (
        subprocess.run([sys.executable, "-c", CALL_THEM], cwd=tmp_path, capture_output=True, text=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "3\n"
    assert first.stderr.count("Compiling") == 1
    assert "Compiling" not in second.stderr


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(UserError, match=r"pip install '\.\[cuda\]'"):
        require_cuda()


@pytest.mark.slow
def test_no_gpu_fails_with_the_reason():
    pytest.importorskip("numba_cuda")
    script = "from genesift.kernels.device import require_cuda; require_cuda()"
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-c", script], env=hidden, capture_output=True, text=True)
    assert "UserError: device=cuda found no usable NVIDIA GPU" in done.stderr
