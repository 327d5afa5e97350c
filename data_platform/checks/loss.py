"""Checks a rebuilt partition against the one that readers get: how many of its records and terms the rules now take."""

from data_platform.audit.changes import compare
from data_platform.audit.terms import Term, term_loss
from data_platform.checks.evidence import Evidence, Staged
from data_platform.checks.expectations import Expect
from data_platform.display import describe_reasons


def _examples(terms: list[Term]) -> str:
    return ", ".join(term.term for term in terms[:6])


def loss_allowed(staged: Staged) -> Evidence:
    """Only rules count. Records that left with their input, or became duplicates, are not lost to the corpus."""
    limits, served, partition = staged.recipe.checks, staged.served, staged.partition
    loss, terms, glossary, sentences = 0.0, 0.0, 0.0, []
    if served is not None and served.shards != partition.shards and _is_stored(staged):
        changes = compare(staged.store, served.shards, partition.shards, only={rule.name for rule in partition.rules})
        dropped, before = changes.dropped, changes.kept_before
        shares = dropped.records / max(before.records, 1), dropped.tokens / max(before.tokens, 1)
        lost = term_loss(staged.store, [dropped.selection], [changes.stayed.selection], staged.glossary)
        loss, terms, glossary = max(shares), lost.share, lost.glossary_share
        rules = describe_reasons({name: round(amount.records) for name, amount in dropped.by["rule"].items()})
        sentences.append(
            f"The rules now drop {shares[0]:.1%} of the records and {shares[1]:.1%} of the tokens that the last "
            f"version kept at this stage ({rules}); `checks.max_loss` allows {limits.max_loss:.1%}."
        )
        for share, noun, worst in (terms, "its terms", lost.terms), (glossary, "the glossary's terms", lost.glossary):
            if share > limits.max_term_loss:
                sentences.append(
                    f"{share:.1%} of {noun} lose most of their occurrences, such as {_examples(worst)}; "
                    f"`checks.max_term_loss` allows {limits.max_term_loss:.1%}."
                )
    expected = [
        Expect("share lost", [loss], "max", at_most=limits.max_loss),
        Expect("share of terms lost", [terms], "max", at_most=limits.max_term_loss),
        Expect("share of the glossary lost", [glossary], "max", at_most=limits.max_term_loss),
    ]
    return Evidence(expected, " ".join(sentences))


def _is_stored(staged: Staged) -> bool:
    """A build that replaces lost objects has nothing to be compared with."""
    return staged.served is not None and all(staged.store.has(blob) for _, blob in staged.served.blobs())
