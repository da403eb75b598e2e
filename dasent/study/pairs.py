"""Choosing a study's pairs of a source and a target. A source may pool several domains."""

from typing import Any

from dasent._utils.constraints import parse_list
from dasent._utils.errors import DasentError, make_choice_error
from dasent.study.records import Pair

#: As a source, this means all the domains other than the target, pooled.
POOLED = "pooled"


def split_source(source: str, domains: list[str]) -> list[str]:
    """Return the domains of a source such as `SOC+POL`."""
    return [source] if source in domains else source.split("+")


def select_pairs(domains: list[str], sources: Any, targets: Any) -> list[Pair]:
    """Pair each source with each target that is not part of it. None selects every domain."""

    def parse_names(names: Any) -> list[str]:
        # A domain's own name may contain a comma.
        return domains if names is None else [names] if names in domains else list(map(str, parse_list(names)))

    def sort_domains(names: list[str]) -> list[str]:
        for name in set(names) - set(domains):
            raise make_choice_error("domain", name, domains)
        return [domain for domain in domains if domain in names]

    pools = [
        sort_domains(split_source(source, domains)) if source != POOLED or source in domains else None
        for source in parse_names(sources)
    ]
    pairs = []
    for pool in sorted(pools, key=lambda pool: [domains.index(name) for name in pool or []]):
        for target in sort_domains(parse_names(targets)):
            members = pool or [domain for domain in domains if domain != target]
            if len(members) > 1 and "+" in "".join(members):
                raise DasentError(f"Cannot pool {members}, because a domain's name contains +.")
            pairs += [] if target in members else [("+".join(members), target)]
    if not pairs:
        raise DasentError(f"A source and its target must differ. The domains are: {', '.join(domains)}.")
    return list(dict.fromkeys(pairs))
