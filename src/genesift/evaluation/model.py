"""From a panel's values and any covariates to a class and its probability."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from genesift.evaluation.calibration import Calibration
from genesift.evaluation.covariates import Covariates
from genesift.scoring.classifiers import Classifier


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier with its covariate coding, calibration and any threshold on class `positive`'s score."""

    classifier: Classifier
    covariates: Covariates
    calibration: Calibration
    positive: int | None = None
    threshold: float | None = None

    @property
    def covariate_names(self) -> list[str]:
        return list(self.covariates.columns)

    def scores(self, values: np.ndarray, covariates: pd.DataFrame | None) -> np.ndarray:
        return self.classifier.scores(np.hstack([values, self.covariates.encode(covariates, len(values))]))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.probabilities(scores)

    def call(self, scores: np.ndarray) -> np.ndarray:
        """Class codes: by the threshold where there is one, else by the class-balanced classifier."""
        if self.threshold is None or self.positive is None:
            return scores.argmax(1)
        return np.where(scores[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)

    def to_dict(self) -> dict[str, Any]:
        return {
            "classifier": self.classifier.to_dict(),
            "covariates": self.covariates.columns,
            "calibration": asdict(self.calibration),
            "positive": self.positive,
            "threshold": self.threshold,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(
            Classifier.from_dict(stored["classifier"]),
            Covariates(dict(stored["covariates"])),
            Calibration(**stored["calibration"]),
            stored["positive"],
            stored["threshold"],
        )
