"""What a reader needs to repeat a run."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Provenance:
    """The shell command, the versions of genesift and its libraries, and the method's parameters."""

    command: str
    versions: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
