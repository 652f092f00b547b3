"""The hierarchical Bayes mixed logit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Study
from conjoint_core.models.base import Model, Refitter
from conjoint_core.models.coding import Interactions
from conjoint_core.models.directions import DenseRefitter
from conjoint_core.models.fits import AdditiveFit, Detail, PosteriorFit
from conjoint_core.models.mixed_logit.priors import standard_prior
from conjoint_core.models.mixed_logit.sampling import MixedLogit, buyers_per_person, directions_for
from conjoint_core.models.settings import Option, check_range
from conjoint_core.progress import Progress, part, silent
from conjoint_core.results.partworths import levels_of
from conjoint_core.solvers.mcmc.chain import FOR_DRAWS

AUTOMATIC = "automatic"
_AGREE = 1.1  # R-hat
# Iterations, and the R-hat at which they are enough: stricter while more would be cheap.
_ENOUGH = {4_000: 1.05, 8_000: 1.05, **{16_000 * 2**k: _AGREE for k in range(5)}}
_FOLD_ITERATIONS = 1_500
_MOST_CHAINS = 16


def diagnose(draws: Floats) -> pd.DataFrame:
    """Rank-normalised split R-hat and bulk effective draws, from (chains, draws, quantities)."""
    from arviz_stats.base import array_stats  # most of a second, so not before it is needed

    varies = np.ptp(draws, axis=(0, 1)) > 0
    half = draws.shape[1] // 2
    compared = draws if len(draws) > 1 else np.stack([draws[0, :half], draws[0, -half:]])
    found = pd.DataFrame(np.nan, range(len(varies)), ["r_hat", "effective_draws"])
    found.loc[varies, "r_hat"] = array_stats.rhat(compared[..., varies], chain_axis=0, draw_axis=1)
    found.loc[varies, "effective_draws"] = array_stats.ess(
        draws[..., varies], chain_axis=0, draw_axis=1
    )
    return found


@dataclass(frozen=True, eq=False)
class BayesFit(PosteriorFit):
    """Each respondent's posterior mean, with figures that show whether the chains agree."""

    has_logit_scale = True

    iterations: int  # of each chain, of which the first half was dropped
    diagnostics: pd.DataFrame  # a row for each level's population mean, and for its spread
    chains: int

    @property
    def r_hat(self) -> float:
        return float(self.diagnostics["r_hat"].max())

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.r_hat > _AGREE:
            return ()
        return (
            f"The chains still disagree after {self.iterations:,} iterations (R-hat "
            f"{self.r_hat:.2f}; it should be under {_AGREE}), so these utilities would change "
            "with the seed. Run more iterations, or use another model.",
        )

    def details(self, scale: float = 1.0) -> tuple[Detail, ...]:
        explanation = (
            f"Iterations in each chain: {self.iterations:,}, the first half dropped. Chains: "
            f"{self.chains}. The largest R-hat is {self.r_hat:.3f}; under "
            f"{_AGREE}, the chains agree. The fewest effective draws are "
            f"{self.diagnostics['effective_draws'].min():,.0f}. Estimates are the population's, "
            "before calibration."
        )
        convergence = Detail("convergence", "Convergence", explanation, self.diagnostics)
        return (*super().details(scale), convergence)


@dataclass(frozen=True, kw_only=True)
class HierarchicalBayes(Model):
    """A logit whose coefficients are normal across respondents, with a full covariance.

    `solvers.mcmc.prior` states the priors. The partworths are posterior means. The same seed gives
    the same result, whatever the number of threads.

    Parameters
    ----------
    iterations : of each chain. By default 4,000, doubled until the chains agree, up to 256,000.
    chains : from 1 to 16.
    seed : of the random numbers.
    """

    label = "Hierarchical Bayes"
    purpose = "The industry's usual model: a mixed logit, estimated by simulation (MCMC)."
    options = (
        Option(
            "iterations",
            "Iterations",
            "Of each chain; the first half is dropped. By default, as many as the chains need to "
            "agree.",
            parse=lambda text: int(text) if text.isdecimal() else text.lower(),
            choices=(AUTOMATIC, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000),
        ),
        Option("chains", "Chains", "Independent runs, which should agree.", choices=(1, 2, 4, 8)),
        Option("seed", "Seed", "The same seed gives the same result."),
    )

    iterations: int | str = AUTOMATIC
    chains: int = 4
    seed: int = 0
    interactions: Interactions = ()

    def __post_init__(self) -> None:
        if self.iterations != AUTOMATIC:
            check_range("The iterations", self.iterations, 200, 1_000_000, whole=True)
        check_range("The chains", self.chains, 1, _MOST_CHAINS, whole=True)
        check_range("The seed", self.seed, 0, 2**32 - 1, whole=True)
        for name in ("chains", "seed"):
            object.__setattr__(self, name, int(getattr(self, name)))

    def fit(self, study: Study, *, progress: Progress = silent) -> BayesFit:
        directions = directions_for(study, self.title, self.chains, self.interactions)
        seeds = [(self.seed, chain) for chain in range(self.chains)]
        logit = MixedLogit(directions, standard_prior, seeds, FOR_DRAWS)
        enough = _ENOUGH if self.iterations == AUTOMATIC else {int(self.iterations): _AGREE}
        is_hopeless = not study.product_picks.any()  # nothing then bounds the utility of None
        done, draws = 0.0, buyers_per_person(study.n_respondents)
        for iterations, largest_r_hat in enough.items():
            then = 1.0 if len(enough) == 1 else done + (1 - done) * 0.4
            posterior, done = (
                logit.run_to(iterations, part(progress, done, then), draws=draws),
                then,
            )
            diagnostics = diagnose(posterior.population)
            if is_hopeless or not diagnostics["r_hat"].max() > largest_r_hat:
                break
        diagnostics.insert(0, "estimate", posterior.population.mean(axis=(0, 1)))
        named = [levels_of(study).assign(quantity=name) for name in ("mean", "standard deviation")]
        diagnostics.index = pd.MultiIndex.from_frame(pd.concat(named))
        return BayesFit(
            study=study,
            objective=None,
            duality_gap=None,
            coding=directions.coding,
            coefficients=posterior.means,
            posterior_draws=posterior.draws,
            iterations=iterations,
            diagnostics=diagnostics,
            chains=self.chains,
        )

    def refitter(self, study: Study, progress: Progress = silent) -> Refitter:
        return _ShortChain(directions_for(study, self.title, 1, self.interactions))


class _ShortChain(DenseRefitter):
    """Each fold runs one chain from scratch: a warm start would remember its left-out tasks."""

    def fit(self, model: HierarchicalBayes, progress: Progress = silent) -> AdditiveFit:
        seed = model.seed, _MOST_CHAINS + int(self.left_out.argmax())
        logit = MixedLogit(self.directions, standard_prior, [seed], FOR_DRAWS, self.left_out)
        means = logit.run_to(_FOLD_ITERATIONS, progress).means
        return AdditiveFit(self.study, None, None, self.directions.coding, means)
