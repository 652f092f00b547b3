"""The settings of an ordinal path."""

from dataclasses import dataclass, replace

from conjoint_core.errors import InputError
from conjoint_core.models.settings import check_range

AUTOMATIC = "automatic"
CHOICES = {
    "kernel": ("linear", "gaussian", "polynomial"),
    "scope": (AUTOMATIC, "pooled", "individual"),
    "constraints": (AUTOMATIC, "explicit", "implicit", "banded"),
}
SMALLEST_C, LARGEST_C = 2.0**-30, 2.0**14


@dataclass(frozen=True, kw_only=True)
class SVOR:
    """Problem (1) of Gu (2018), for every C in a range.

    Parameters
    ----------
    kernel : "linear", "gaussian" (exp(−‖x − y‖²/2σ²)) or "polynomial" ((x·y + 1) to the degree).
    sigma : the Gaussian's width; by default, validation tunes it.
    degree : the polynomial's, from 1 to 5.
    scope : "pooled", or "individual" partworths for each person.
    theta : how strongly individual partworths are drawn together; by default, validation tunes it.
    constraints : "explicit", where a threshold sees its two ranks; "implicit", where it sees all;
        or "banded", which is implicit on a long scale cut into nine bands. Validation chooses an
        "automatic" scope and constraints.
    standardise : whether linear attributes get mean 0 and standard deviation 1.
    first_C, last_C : the ends of the path.
    """

    kernel: str = "linear"
    sigma: float | None = None
    degree: int = 2
    scope: str = AUTOMATIC
    theta: float | None = None
    constraints: str = AUTOMATIC
    standardise: bool = True
    first_C: float = 2.0**-7
    last_C: float = 2.0**7

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"The {name} must be {' or '.join(allowed)}, not “{value}”.")
        if self.sigma is not None:
            check_range("σ (sigma)", self.sigma, 1e-6, 1e6)
        check_range("The degree", self.degree, 1, 5, whole=True)
        if self.theta is not None:
            check_range("θ (theta)", self.theta, 0, 2.0**16)
        for C in (self.first_C, self.last_C):
            check_range("C", C, SMALLEST_C, LARGEST_C)
        if not self.first_C < self.last_C:
            raise InputError("The path's first C must be below its last.")

    def applicable(self, *, several_people: bool) -> "SVOR":
        """The same model, with the default for each setting that has no effect on it."""
        scope = self.scope if several_people else AUTOMATIC
        return replace(
            self,
            scope=scope,
            theta=self.theta if several_people and scope != "pooled" else None,
            sigma=self.sigma if self.kernel == "gaussian" else None,
            degree=self.degree if self.kernel == "polynomial" else SVOR.degree,
        )

    def __str__(self) -> str:
        scope = self.scope
        if self.scope == "individual" and self.theta is not None:
            scope += f" (θ = {self.theta:g})"
        return f"{scope.capitalize()}, {self.constraints} constraints"


@dataclass(frozen=True)
class PathRequest:
    """Which path the analyst looks at, and where. Its field names are part of the project file."""

    model: SVOR = SVOR()
    segment: tuple[str, str] | None = None  # a column, and a group within it
    respondent: str | None = None
    C: float | None = None  # None stands at the best

    def __post_init__(self) -> None:
        if self.C is not None:
            check_range("C", self.C, self.model.first_C, self.model.last_C)
