"""Works out which rules apply to a source: the built-in ones, as the recipe replaces, removes and adds to them."""

from dataclasses import replace

from data_platform.recipe.profiles import ALWAYS, LANGUAGE_RULE, PROFILES
from data_platform.recipe.settings import ANY, Recipe, RuleSetting
from data_platform.signals.catalogue import STAGE_OF_SIGNAL, UNDETERMINED
from data_platform.signals.rules import ANY_LANGUAGE, Bound, Rule


def _built_in(recipe: Recipe, source_name: str) -> list[Rule]:
    source = recipe.sources[source_name]
    rules = list(ALWAYS)
    languages = source.languages or recipe.languages
    if ANY not in languages:
        # Code and very short texts have no language to speak of. The web profile drops those by their score.
        allowed = tuple(sorted({*languages, UNDETERMINED}))
        rules.append(Rule(LANGUAGE_RULE, "language", {ANY_LANGUAGE: Bound(one_of=allowed)}))
    judged = recipe.has_reference and not source.reference  # trusted text is not judged by the models that it taught
    return rules + [rule for rule in PROFILES[source.profile] if judged or STAGE_OF_SIGNAL[rule.signal] == "cleaned"]


def _with_setting(name: str, setting: RuleSetting, built_in: Rule | None) -> list[Rule]:
    """A rule that names its languages replaces the built-in one for those alone."""
    bound = Bound(setting.min, setting.max)
    if setting.languages is None or ANY in setting.languages:
        return [Rule(name, setting.signal, {ANY_LANGUAGE: bound})]
    own = Rule(name, setting.signal, dict.fromkeys(setting.languages, bound))
    if built_in is None:
        return [own]
    return [own, replace(built_in, bounds=built_in.bounds | dict.fromkeys(setting.languages, Bound()))]


def rules_for(recipe: Recipe, source: str, stage: str) -> list[Rule]:
    """The rules that run on this source at this stage, in order."""
    by_name = {rule.name: [rule] for rule in _built_in(recipe, source)}
    for name, setting in recipe.rules.items():
        if setting is None:
            by_name.pop(name, None)
        elif setting.sources is None or source in setting.sources:
            by_name[name] = _with_setting(name, setting, by_name[name][0] if name in by_name else None)
    return [rule for rules in by_name.values() for rule in rules if STAGE_OF_SIGNAL[rule.signal] == stage]
