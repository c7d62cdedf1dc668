"""Telling counts, linear values, log values and Ct values apart. docs/preprocessing.md has the rule."""

import numpy as np

from genesift.errors import UserError

SCALES = ("counts", "linear", "log", "ct")

UNDETERMINED_CT = 40.0
"""What a reader stores for a well that never amplified (`Undetermined`), on a cohort whose scale is `ct`.

It is the limit of detection, and not NaN, which would be imputed as a typical value.
"""

HIGHEST_LOG = 30
_HIGHEST_CT = 50
_MOST_ASSAYS = 2000


def spaced(total: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions out of `total`."""
    taken = min(total, most)
    return np.arange(taken) * total // max(taken, 1)


def glimpse(values: np.ndarray) -> np.ndarray:
    """Evenly spaced samples and genes: enough to judge the distribution, at a fixed cost."""
    rows = spaced(len(values), max(32, 64_000 // max(values.shape[1], 1)))
    return values[np.ix_(rows, spaced(values.shape[1], 2000))]


def detect_scale(values: np.ndarray) -> str:
    """`counts`, `linear`, `log` or `ct`, for samples by genes. Z-scores and log ratios are `log`."""
    seen = glimpse(np.asarray(values))
    finite = np.sort(seen[np.isfinite(seen)])
    if not finite.size:
        raise UserError("The expression matrix holds no numbers.")
    low, median, high = (float(finite[int(share * (finite.size - 1))]) for share in (0.01, 0.5, 0.99))
    highest = float(finite[-1])

    if low >= 5 and median >= 18 and highest <= _HIGHEST_CT:
        scale = "ct" if np.shape(values)[1] <= _MOST_ASSAYS else None
    elif low < 0:
        scale = _with_negatives(finite, high)
    elif highest <= HIGHEST_LOG:
        scale = _small(seen, finite)
    elif _are_counts(finite, np.shape(values)[1]):
        scale = "counts"
    else:
        scale = "linear" if highest > 100 or highest > 5 * median else None

    if scale is None:
        raise UserError(
            f"Cannot tell the scale of values that run from {finite[0]:.4g} to {highest:.4g}, with a median "
            f"of {median:.4g}. Set dataset.scale to counts, linear (FPKM, TPM, intensities), "
            "log (also z-scores and log ratios) or ct (qPCR)."
        )
    return scale


def _with_negatives(finite: np.ndarray, high: float) -> str | None:
    """Background-subtracted intensities are large. Z-scores may have a few large outliers."""
    if high > 100:
        return "linear"
    centred = np.mean(finite < 0) >= 0.25
    return "log" if finite[-1] <= HIGHEST_LOG or (centred and high <= HIGHEST_LOG / 2) else None


def _small(seen: np.ndarray, finite: np.ndarray) -> str | None:
    """Small values without negatives are logs, unless they look like shallow counts or low FPKM."""
    whole = np.array_equal(finite, np.rint(finite))
    return None if whole or _have_long_tails(seen) else "log"


def _have_long_tails(seen: np.ndarray) -> bool:
    """Whether even the highest genes vary by multiples and lean right, which logs do not."""
    complete = seen[:, np.isfinite(seen).all(axis=0)].astype(np.float64)
    if len(complete) < 10 or complete.shape[1] < 5:
        return False
    top = complete[:, np.argsort(complete.mean(axis=0))[-max(5, complete.shape[1] // 10) :]]
    deviations = top - top.mean(axis=0)
    spread = deviations.std(axis=0)
    skewed = (deviations**3).mean(axis=0) > 0.75 * spread**3
    return bool(np.mean(skewed & (spread > 0.4 * top.mean(axis=0))) > 0.5)


def _are_counts(finite: np.ndarray, n_genes: int) -> bool:
    """Whole numbers; or zeros beside many whole numbers or a library's total, as from RSEM and Salmon."""
    if finite[0] < 0:
        return False
    if np.array_equal(finite, np.rint(finite)):
        return True
    small = finite[(finite > 0) & (finite < 100)]
    often_whole = np.count_nonzero(small == np.rint(small)) > small.size / 4
    return bool(finite[0] == 0 and (often_whole or finite.mean(dtype=np.float64) * n_genes > 3e6))
