"""Whether new samples look as if they were measured like the training samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from genesift.data.normalize import Unit, known_mean, row_medians
from genesift.data.scale import HIGHEST_LOG

Reading = tuple[str, Callable[[np.ndarray], np.ndarray]]
AS_GIVEN: Reading = ("", np.asarray)

# The shift, misfit and stretch that are always tolerated, since no two runs are quite alike.
_COHORT_TOLERANCE = (0.5, 1.0, 0.15)
_SAMPLE_TOLERANCE = (0.8, 1.6, 0.25)
_TINY = 1e-6
_BASES = {"log2": 2.0, "ln": float(np.e), "log10": 10.0}


@dataclass(frozen=True, eq=False)
class Profile:
    """Each class's typical log values in some `columns`, and how far training samples strayed from them.

    A sample has three distances from the class that it is nearest to, so the case mix does not matter:

    - shift, the median difference in log2, which a change of unit moves;
    - misfit, the median size of the differences in within-class deviations, which another platform raises;
    - stretch, by what share the gap between high and low genes is wider, which a wrong log changes.

    `typical` and `extreme` hold the median and the 99th percentile of their sizes in the training samples.
    """

    columns: np.ndarray
    centres: np.ndarray
    spread: np.ndarray
    typical: np.ndarray
    extreme: np.ndarray

    @classmethod
    def learn(cls, columns: np.ndarray, values: np.ndarray, y: np.ndarray) -> Self:
        """From those columns' values, NaN where missing, and class codes."""
        values = np.where(np.isnan(values), known_mean(values, axis=0), values)
        present, codes = np.unique(y, return_inverse=True)
        centres = np.array([values[y == code].mean(axis=0) for code in present])
        variance = np.square(values - centres[codes]).sum(axis=0) / max(len(y) - len(present), 1)
        # A gene that hardly varied in training must not make any small difference look huge.
        spread = np.sqrt(variance + np.median(variance) / 16 + 1e-6)
        distances = np.abs(cls(columns, centres, spread, np.empty(0), np.empty(0)).distances(values))
        return cls(columns, centres, spread, *np.quantile(distances, [0.5, 0.99], axis=0))

    def distances(self, values: np.ndarray) -> np.ndarray:
        """Each sample's shift, misfit and stretch."""
        misfits = np.array([row_medians(np.abs(values - centre) / self.spread) for centre in self.centres])
        nearest = self.centres[misfits.argmin(axis=0)]
        gaps = values - nearest
        contrast = np.where(np.isnan(gaps), np.nan, nearest)
        contrast -= known_mean(contrast, axis=1)[:, None]
        # The noise in the denominator keeps the stretch near 0 where all genes stand at one level.
        room = known_mean(np.square(contrast) + np.square(self.spread), axis=1)
        stretch = known_mean(gaps * contrast, axis=1) / np.maximum(room, _TINY)
        return np.column_stack([row_medians(gaps), misfits.min(axis=0), stretch])

    def limits(self, n_samples: int) -> np.ndarray:
        """The largest distances to accept in the median of so many samples."""
        cohort = np.maximum(1.5 * self.typical, _COHORT_TOLERANCE)
        sample = np.maximum(1.4 * self.extreme, _SAMPLE_TOLERANCE)
        return cohort + (sample - cohort) / np.sqrt(n_samples)

    def unusual(self, distances: np.ndarray) -> np.ndarray:
        return (np.abs(distances) > self.limits(1)).any(axis=1)

    def drifted(self, distances: np.ndarray) -> bool:
        """Whether a cohort fits plainly worse than new samples usually do, though it may be accepted."""
        return len(distances) >= 10 and np.median(distances[:, 1]) > max(1.4 * self.typical[1], 0.85)

    def objection(self, distances: np.ndarray) -> str | None:
        """How these samples differ from the training ones, if they do."""
        shift, misfit, stretch = np.median(distances, axis=0)
        most_shift, most_misfit, most_stretch = self.limits(len(distances))
        if abs(shift) > most_shift:
            return f"they lie {abs(shift):.1f} log2 units {'above' if shift > 0 else 'below'} them"
        if misfit > most_misfit:
            return (
                f"the median gene is {misfit:.1f} standard deviations from its training level, where "
                f"{self.typical[1]:.1f} is usual"
            )
        if abs(stretch) > most_stretch:
            return f"the gap between high and low genes is {1 + stretch:.0%} of what it was"
        unusual = np.count_nonzero(self.unusual(distances))
        if unusual > max(2, len(distances) / 4):
            return f"{unusual:,} of the {len(distances):,} samples lie far outside their range"
        return None


def readings(low: float, high: float, unit: Unit, floor: float) -> Iterator[Reading]:
    """How values from `low` to `high` could be the training unit but for a log, likeliest first.

    `floor` is the lowest training value. Where there are zeros, the lowest log gives the pseudo-count.
    """
    for name, base in _BASES.items():
        if unit.is_linear and high <= HIGHEST_LOG:
            likeliest = 1.0 if low >= 0 else base**low * (floor <= 0)
            for pseudo in dict.fromkeys([likeliest, 0.0]):
                yield f"{name}(x + {pseudo:.3g}) of the training unit", partial(_unlog, base, pseudo)
        elif unit.scale == "log" and (high > HIGHEST_LOG / 2 or floor < 0 <= low):
            likeliest = base ** min(floor, 0) * (low <= 0)
            for pseudo in dict.fromkeys([likeliest, 1.0]):
                yield f"linear, and took {name}(x + {pseudo:.3g})", partial(_log, base, pseudo)


def _unlog(base: float, pseudo: float, values: np.ndarray) -> np.ndarray:
    linear = base ** values.astype(np.float64) - pseudo
    # Rounding must not turn a zero into a detected gene.
    return np.where(linear < 1e-3 * pseudo, 0, linear)


def _log(base: float, pseudo: float, values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values.astype(np.float64) + pseudo, pseudo or _TINY)) / np.log(base)
