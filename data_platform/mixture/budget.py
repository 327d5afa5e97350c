"""Shares a budget of tokens among categories."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from data_platform.recipe.settings import Mixture


@dataclass(frozen=True)
class Quota:
    share: float
    asked: int
    available: int

    @property
    def shortfall(self) -> int:
        return max(self.asked - self.available, 0)


def quotas(mixture: Mixture, available: Mapping[str, int]) -> dict[str, Quota]:
    """A category that has too little gives all that it has. The others do not make up for it, and nothing repeats."""
    weights = available if mixture.weights is None else mixture.weights
    exact = {category: Fraction(str(weights.get(category, 0))) for category in sorted(available)}
    shares = {category: weight / (sum(exact.values()) or 1) for category, weight in exact.items()}
    most = min((available[category] / share for category, share in shares.items() if share), default=0)
    budget = mixture.tokens or most
    return {
        category: Quota(float(share), int(share * budget), available[category]) for category, share in shares.items()
    }
