"""The names, marks and caveats that accompany a number wherever it is shown."""

from collections import Counter
from collections.abc import Iterable

from dasent.datasets.registry import get_dataset
from dasent.methods import failures
from dasent.methods.pretrained import get_display_name, is_paper_encoder
from dasent.methods.registry import IN_DOMAIN, METHODS, TRANSFORMERS
from dasent.report.selection import Columns, get_overrides, group_by_variant
from dasent.study.defaults import expand_defaults
from dasent.study.records import Identity, Pair, Record

HOTELS = "SemEval hotels"
HOTELS_NOTE = "† uses the SemEval-2016 hotel reviews as a substitute for LAMD's."
#: A test set with fewer texts than this is flagged. One text is then worth more than one point.
MIN_TEST_SIZE = 100
_STATUS_DESCRIPTIONS = {
    "collapsed": "the encoder gives nearly the same vector for every text",
    "single-class": "95% or more of the target's texts get one class",
    "retrained": "the first training failed, and the score is that of a second with a weaker adversary",
}


def get_dataset_title(dataset: str) -> str:
    return get_dataset(dataset).title


def format_pair(pair: Pair) -> str:
    """Return `source → target`. Left-to-right marks keep Arabic names in order around the arrow."""
    mark = "" if "".join(pair).isascii() else "\u200e"
    return f"{mark}{pair[0]}{mark} → {pair[1]}{mark}"


def get_method_title(method: str, runs: list[Record]) -> str:
    """Return a method's title, with the encoder of its runs if they have one."""
    if method not in METHODS:
        return method
    encoder = runs[0].identity.parameters.get("encoder") if runs else None
    return METHODS[method].title + (f", {get_display_name(encoder)}" if encoder else "")


def label_variants(runs: list[Record]) -> Columns:
    """Split runs into columns, each labelled with its method and what distinguishes it from that method's others."""

    def describe(identity: Identity) -> dict[str, object]:
        extra = {"encoder": identity.parameters.get("encoder"), "files": identity.encoder_files, "data": identity.data}
        return extra | get_overrides(identity)

    variants, columns = group_by_variant(runs), {}
    for variant in variants:
        identity = variant[0].identity
        siblings = [describe(other[0].identity) for other in variants if other[0].identity.method == identity.method]
        differences = [
            "current code" if name == "code" and value == siblings[-1][name] else f"{name}={value}"
            for name, value in describe(identity).items()
            if any(sibling.get(name, "default") != value for sibling in siblings)
        ]
        columns[identity.method + f" ({', '.join(differences)})" * bool(differences)] = variant
    return columns


def list_substitutes(runs: Iterable[Record]) -> list[str]:
    """Return what these runs use in place of the paper's own corpus or encoder."""
    substitutes = set()
    for identity in (run.identity for run in runs):
        domains = [identity.target, *(identity.source.split("+") if identity.method != IN_DOMAIN else [])]
        if get_dataset(identity.dataset).substitute_domain in domains:
            substitutes.add(HOTELS)
        if identity.method in TRANSFORMERS and not is_paper_encoder(identity.parameters["encoder"]):
            substitutes.add(get_display_name(identity.parameters["encoder"]))
    return sorted(substitutes)


def get_substitute_mark(runs: list[Record]) -> str:
    return "†" if HOTELS in list_substitutes(runs) else ""


def get_failure(run: Record) -> str:
    """Return `collapsed` or `single-class` if adversarial training failed in that way, and else an empty string."""
    if failures.EMBEDDING_VARIANCE not in run.curves:
        return ""
    if failures.is_collapsed(run.curves):
        return "collapsed"
    return "single-class" if failures.is_single_class(run.predicted_prevalence) else ""


def get_training_status(run: Record) -> str:
    return get_failure(run) or "retrained" * any(name.startswith(failures.FIRST_ATTEMPT_PREFIX) for name in run.curves)


def _describe_variant(identity: Identity) -> str:
    parameters, sentences = expand_defaults(identity.method, identity.parameters), []
    if identity.method in TRANSFORMERS and "recipe" in parameters:
        recipe = "our stable recipe, a deviation," if parameters["recipe"] == "stable" else "the published recipe"
        sentences.append(f"The adversaries use {recipe} for {parameters['epochs']} epochs.")
    if (label_count := parameters["target_labels"]) and identity.method != IN_DOMAIN:
        sentences.append(f"Runs with target_labels={label_count} have that many of the target's labels.")
    return " ".join(sentences)


def format_caveats(runs: list[Record]) -> str:
    """Return the sentences that name each substitute and recipe behind these runs, and any failure among them."""
    names = list_substitutes(runs)
    notes = [HOTELS_NOTE if name == HOTELS else f"{name} is a substitute for the paper's AraBERT." for name in names]
    notes += [_describe_variant(variant[0].identity) for variant in group_by_variant(runs)]
    statuses = Counter(map(get_training_status, runs))
    adversarial_count = sum(failures.EMBEDDING_VARIANCE in run.curves for run in runs)
    notes += [
        f"{status.capitalize()}, in {statuses[status]} of {adversarial_count} adversarial runs: {description}."
        for status, description in _STATUS_DESCRIPTIONS.items()
        if statuses[status]
    ]
    if (test_size := min((len(run.labels) for run in runs), default=MIN_TEST_SIZE)) < MIN_TEST_SIZE:
        notes.append(f"Small test set: one has {test_size} texts, so each is worth {100 / test_size:.1f} points.")
    notes += [get_dataset(name).caveat for name in {run.identity.dataset for run in runs}]
    return " ".join(filter(None, dict.fromkeys(notes)))
