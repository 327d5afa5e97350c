"""A rule is a named bound on a signal."""

from dataclasses import dataclass, field

ANY_LANGUAGE = "*"
KEPT = "kept"  # stands beside the reasons in a tally


@dataclass(frozen=True)
class Bound:
    """Both ends are inclusive. A null signal is within any bound."""

    min: float | None = None
    max: float | None = None
    one_of: tuple[str, ...] | None = None

    def __str__(self) -> str:
        if self.one_of is not None:
            return f"one of {', '.join(self.one_of)}"
        ends = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {value:g}" for words, value in ends if value is not None) or "anything"


@dataclass(frozen=True)
class Rule:
    """`bounds` maps a language to its bound, and `ANY_LANGUAGE` to the bound for the languages not named.

    A `fitted` rule takes the bounds that it lacks from the quality model. Several rules may share a name, when each
    covers other languages. A `shadow` rule is recorded, and drops nothing.
    """

    name: str
    signal: str
    bounds: dict[str, Bound] = field(default_factory=dict)
    fitted: bool = False
    shadow: bool = False

    def bound_for(self, language: str | None) -> Bound:
        return self.bounds.get(language or ANY_LANGUAGE, self.bounds.get(ANY_LANGUAGE, Bound()))

    def __str__(self) -> str:
        bounds = [
            str(bound) if language == ANY_LANGUAGE else f"{bound} in {language}"
            for language, bound in sorted(self.bounds.items())
            if bound != Bound()
        ]
        return f"`{self.signal}` must be {', '.join(bounds) or 'within the fitted bounds'}"
