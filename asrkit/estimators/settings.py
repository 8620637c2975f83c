"""The settings of the estimators."""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import UsageError

MOST_UNITS = 16_384


@dataclass(frozen=True)
class Settings:
    """A setting that is None is chosen to suit the estimator and the speech. `fit` explains each."""

    features: str | None = None
    units: int | None = None
    frames: int | None = None
    passes: float | None = None
    directions: int | None = None
    penalty: float | None = None
    components: int | None = None

    def __post_init__(self) -> None:
        for name in ("units", "frames", "directions", "components"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value > 0):
                raise UsageError(f"The setting {name} must be a whole number above zero, not {value!r}.")
        if (self.units or 0) > MOST_UNITS:
            raise UsageError(f"There may be at most {MOST_UNITS:,} units.")
        if self.passes is not None and not (isinstance(self.passes, int | float) and 0 < self.passes < np.inf):
            raise UsageError("The number of passes must be above zero.")
        if self.penalty is not None and not (isinstance(self.penalty, int | float) and 0 <= self.penalty < np.inf):
            raise UsageError("The penalty must be zero or more.")
