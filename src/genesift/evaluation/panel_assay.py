"""From a new table to a panel's log values, for samples that were measured like the training ones."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from genesift.data.normalize import FEWEST_ANCHORS
from genesift.data.scale import HIGHEST_LOG, spaced
from genesift.data.transform import Transform, log_values
from genesift.errors import UserError, listing
from genesift.evaluation.panel_profile import AS_GIVEN, Profile, Reading, readings

_MOST_LANDMARKS = 400
_FEWEST_LANDMARKS = 50
_JUDGED = 32


@dataclass(frozen=True, eq=False)
class Assay:
    """The genes that a panel reads, and what it does with them. Every column here is a position in `inputs`.

    `transform` gives the panel's genes. `landmarks` are genes at every level that show another platform or
    unit; `markers`, the panel's own genes, stand in where a table lacks those. `floor` is the lowest
    training value.
    """

    inputs: list[str]
    transform: Transform
    landmarks: Profile
    markers: Profile
    floor: float

    @classmethod
    def learn(cls, X: pd.DataFrame, y: np.ndarray, fitted: Transform, genes: np.ndarray) -> Self:
        """Cut what was `fitted` on `X` down to what the panel's `genes`, as columns of `X`, need."""
        landmarks = fitted.columns[_landmarks(fitted.means)]
        used = np.unique(np.concatenate([genes, landmarks, fitted.normalizer.anchors]))
        outputs = np.searchsorted(fitted.columns, genes)
        transform = Transform(
            replace(fitted.normalizer, anchors=np.searchsorted(used, fitted.normalizer.anchors)),
            np.searchsorted(used, genes),
            fitted.means[outputs],
            {name: offsets[outputs] for name, offsets in fitted.offsets.items()},
        )
        raw = X.iloc[:, used].to_numpy(np.float32)
        # Profiles come before batch centring, so that a new batch may differ as much as the old ones did.
        wide, narrow = (
            Profile.learn(columns, log_values(raw, transform.normalizer, columns), y)
            for columns in (np.searchsorted(used, landmarks), transform.columns)
        )
        return cls([str(name) for name in X.columns[used]], transform, wide, narrow, _lowest(X))

    @property
    def housekeeping(self) -> list[str]:
        """The reference genes, if the panel normalises to any."""
        normalizer = self.transform.normalizer
        return [self.inputs[column] for column in normalizer.anchors if normalizer.method == "reference"]

    def measure(
        self, X: pd.DataFrame, batch: np.ndarray | None, insist: bool
    ) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """The panel's values, which samples are unusual, and notes. `insist` overrides a refusal."""
        raw = numbers(X, self.inputs)
        self._check_anchors(raw, X.index)
        known = np.count_nonzero(~np.isnan(raw[:, self.landmarks.columns]), axis=1)
        wide = bool(np.median(known) >= min(_FEWEST_LANDMARKS, 0.8 * len(self.landmarks.columns)))
        profile = self.landmarks if wide else self.markers

        description, convert = self._reading(raw, profile, _lowest(X))
        raw = convert(raw)
        distances = self._distances(raw, profile)
        objection = profile.objection(distances) or self._objection_to_rates(raw)
        if objection and not insist:
            raise UserError(
                f"These values do not fit those that the panel was trained on: {objection}. On another "
                "platform, unit or tissue, predictions would be confident and wrong.\n"
                "Choose predict.align=reference, with predict.reference=[sample ids] of one known class "
                "and predict.reference_class; or predict.align=cohort, for 20 or more samples whose mix "
                "of classes is like the training cohort's."
            )
        notes = [f"Read the values as {description}."] if description else []
        if not wide:
            notes.append("With so few of the training genes, another platform or unit may go unnoticed.")
        if objection:
            notes.append(f"The values do not fit the training ones: {objection}. Distrust the predictions.")
        elif wide and profile.drifted(distances):
            notes.append("The values differ from the training ones like a new batch. Consider predict.align.")
        return self.transform.apply(raw, batch), profile.unusual(distances), notes

    def _distances(self, raw: np.ndarray, profile: Profile) -> np.ndarray:
        return profile.distances(log_values(raw, self.transform.normalizer, profile.columns))

    def _reading(self, raw: np.ndarray, profile: Profile, low: float) -> Reading:
        """The likeliest reading, unless a later one fits clearly better."""
        unit, high = self.transform.normalizer.unit, float(np.nanmax(raw))
        others = readings(low, high, unit, self.floor)
        if np.count_nonzero(~np.isnan(raw[:, profile.columns]).all(axis=0)) < _FEWEST_LANDMARKS:
            # So few genes would fit one of many readings by chance.
            choices = [AS_GIVEN, *islice(others, 1)]
        elif unit.is_linear or high > HIGHEST_LOG:
            choices = [*others, AS_GIVEN]
        else:
            choices = [AS_GIVEN, *others]
        some = raw[spaced(len(raw), _JUDGED)]
        distances = np.array([self._distances(convert(some), profile) for _, convert in choices])
        losses = np.square(distances / profile.limits(1)).mean(axis=(1, 2))
        return choices[np.argmax(losses <= 1.5 * losses.min())]

    def _objection_to_rates(self, raw: np.ndarray) -> str | None:
        """Normalising for depth hides most of the difference between counts and FPKM or TPM."""
        normalizer = self.transform.normalizer
        if normalizer.unit.scale != "counts" or np.median(normalizer.log_depth(raw)) > -3:
            return None
        detected = raw[raw > 0]
        whole = np.count_nonzero(np.abs(detected - np.rint(detected)) < 0.01)
        return "they are small fractions, like FPKM or TPM, not counts" if whole < detected.size / 4 else None

    def _check_anchors(self, raw: np.ndarray, samples: pd.Index) -> None:
        normalizer = self.transform.normalizer
        known = ~np.isnan(raw[:, normalizer.anchors])
        lacking = [self.inputs[column] for column in normalizer.anchors[~known.any(axis=0)]]
        if normalizer.method == "reference":
            if lacking:
                raise UserError(f"The panel normalises to genes that this cohort lacks: {listing(lacking)}.")
            needed = 1.0
        else:
            needed = min(FEWEST_ANCHORS, np.ceil(0.8 * len(normalizer.anchors)))
        if (short := known.sum(axis=1) < needed).any():
            raise UserError(
                f"Too few genes to normalise {listing(samples[short], 3)}: the panel needs {needed:.0f} of "
                f"its {len(normalizer.anchors):,} normalising genes, and got {known.sum(axis=1).min()}. "
                "Give the whole matrix, not only the panel's genes."
            )


def _lowest(X: pd.DataFrame) -> float:
    return float(np.nanmin(X.iloc[spaced(len(X), _JUDGED)].to_numpy(np.float32, na_value=np.nan)))


def _landmarks(means: np.ndarray) -> np.ndarray:
    """Half are spread over the levels from lowest to highest, and half over the better-expressed genes."""
    order = np.argsort(means, kind="stable")
    if len(order) <= _MOST_LANDMARKS:
        return order
    low, high = np.quantile(means, [0.01, 0.995])
    by_level = np.searchsorted(means[order], np.linspace(low, high, _MOST_LANDMARKS // 2))
    by_rank = len(order) - 1 - spaced(len(order) // 2, _MOST_LANDMARKS // 2)
    return order[np.union1d(by_level.clip(max=len(order) - 1), by_rank)]


def numbers(X: pd.DataFrame, genes: list[str]) -> np.ndarray:
    """These genes' values as float32, with NaN for a gene that the table lacks."""
    table = X.loc[:, X.columns.isin(genes)]
    if table.columns.has_duplicates:
        raise UserError(f"These genes occur twice: {listing(table.columns[table.columns.duplicated()])}.")
    try:
        values = table.reindex(columns=genes).to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise UserError(f"Expression values must be numbers: {error}.") from error
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise UserError(f"Sample {X.index[row]} has an infinite value for {genes[column]}.")
    return values
