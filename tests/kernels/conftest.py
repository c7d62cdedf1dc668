import os
import subprocess
import sys

import pytest

from genesift.errors import UserError
from genesift.kernels.device import require_cuda


@pytest.fixture
def python():
    """Run a script in a new process, since Numba settles on its simulator as it is imported."""

    def run(script, **environment):
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def gpu():
    try:
        require_cuda()
    except UserError as error:
        pytest.skip(str(error))
