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

# The least that is tolerated, as (shift in log2, misfit in deviations): a new run is never quite the old one.
_COHORT_TOLERANCE = (0.5, 1.25)
_SAMPLE_TOLERANCE = (0.8, 2.0)
_BASES = {"log2": 2.0, "ln": float(np.e), "log10": 10.0}


@dataclass(frozen=True, eq=False)
class Profile:
    """Each class's typical log values in some `columns`, and how far training samples strayed from them.

    A sample has two distances from the class that it is nearest to, so that the case mix does not matter:
    its shift, the median difference, which a change of unit moves; and its misfit, the median size of the
    differences in within-class deviations, which another platform raises. `typical` and `extreme` hold the
    median and the 99th percentile of both among the training samples.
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
        distances = np.abs(cls(columns, centres, spread, np.zeros(2), np.zeros(2)).distances(values))
        return cls(columns, centres, spread, *np.quantile(distances, [0.5, 0.99], axis=0))

    def distances(self, values: np.ndarray) -> np.ndarray:
        """Each sample's shift and misfit."""
        misfits = np.array([row_medians(np.abs(values - centre) / self.spread) for centre in self.centres])
        shifts = row_medians(values - self.centres[misfits.argmin(axis=0)])
        return np.column_stack([shifts, misfits.min(axis=0)])

    def limits(self, n_samples: int) -> np.ndarray:
        """The largest shift and misfit to accept in the median of so many samples."""
        cohort = np.maximum(1.5 * self.typical, _COHORT_TOLERANCE)
        sample = np.maximum(1.5 * self.extreme, _SAMPLE_TOLERANCE)
        return cohort + (sample - cohort) / np.sqrt(n_samples)

    def unusual(self, distances: np.ndarray) -> np.ndarray:
        return (np.abs(distances) > self.limits(1)).any(axis=1)

    def objection(self, distances: np.ndarray) -> str | None:
        """How these samples differ from the training ones, if they do."""
        shift, misfit = np.median(distances, axis=0)
        most_shift, most_misfit = self.limits(len(distances))
        if abs(shift) > most_shift:
            return f"they lie {abs(shift):.1f} log2 units {'above' if shift > 0 else 'below'} them"
        if misfit > most_misfit:
            return (
                f"the median gene is {misfit:.1f} standard deviations from its training level, where "
                f"{self.typical[1]:.1f} is usual"
            )
        unusual = np.count_nonzero(self.unusual(distances))
        if unusual > max(2, len(distances) / 4):
            return f"{unusual:,} of the {len(distances):,} samples lie far outside their range"
        return None


def readings(values: np.ndarray, unit: Unit, log_floor: float) -> Iterator[Reading]:
    """The ways in which these values could be the training unit under a log more or less, likeliest first.

    `log_floor` is the lowest training value, where those were logs.
    """
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    for name, base in _BASES.items():
        if unit.is_linear and high <= HIGHEST_LOG:
            for pseudo in _pseudo_counts(base, low):
                yield f"{name}(x + {pseudo:.3g}) of the training unit", partial(_unlog, base, pseudo)
        elif unit.scale == "log" and high > HIGHEST_LOG / 2:
            for pseudo in _pseudo_counts(base, log_floor):
                yield f"linear, and took {name}(x + {pseudo:.3g})", partial(_log, base, pseudo, log_floor)


def _pseudo_counts(base: float, lowest_log: float) -> tuple[float, float]:
    """A zero's log is the lowest value, and with the usual pseudo-count of 1 no log is negative."""
    return (1.0 if lowest_log >= 0 else base**lowest_log), 0.0


def _unlog(base: float, pseudo: float, values: np.ndarray) -> np.ndarray:
    linear = base ** values.astype(np.float64) - pseudo
    # Rounding must not turn a zero into a detected gene.
    return np.where(linear < 1e-3 * pseudo, 0, linear)


def _log(base: float, pseudo: float, floor: float, values: np.ndarray) -> np.ndarray:
    shifted = np.maximum(values.astype(np.float64), 0) + pseudo
    return np.log(np.where(shifted == 0, base**floor, shifted)) / np.log(base)
