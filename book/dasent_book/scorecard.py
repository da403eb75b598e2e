"""The exhibits on the claims: each verdict with its evidence, and our effects beside the paper's."""

import math
from functools import cache, cached_property
from typing import Any

from markupsafe import Markup

from dasent._utils.constraints import check_names
from dasent._utils.errors import DasentError
from dasent.methods.registry import BASELINE, METHODS, TFIDF, TRANSFORMERS
from dasent.report import captions, figures, published
from dasent.report.captions import HOTELS
from dasent.report.frames import Table, format_number, make_table
from dasent.report.pictures import COLOURS, GREY, Exhibits, Picture, create_figure
from dasent.report.selection import compute_mean, group_by_pair
from dasent.study import defaults
from dasent_book import claims, tuning
from dasent_book.paper_tables import select_columns
from dasent_book.results import ENGLISH, TWEETS, BookResults, get_mark, get_results
from dasent_book.verdicts import (
    EQUIVALENCE_MARGIN,
    FAILS,
    HOLDS,
    INCONCLUSIVE,
    Claim,
    Finding,
    Variation,
    Verdict,
    get_published_value,
    judge_claims,
)


def _choose_c(dataset: str, method: str) -> dict[str, Any]:
    has_c = "C" in METHODS[method].candidates
    return tuning.make_variation("reverse")(dataset, method) if has_c else {}


def _remove_cap(dataset: str, method: str) -> dict[str, Any]:
    return {"max_features": None} if method in TFIDF and dataset not in (TWEETS, ENGLISH) else {}


#: Choices that the paper leaves open, each with another reasonable answer than ours.
OPEN_CHOICES: dict[str, Variation] = {
    "C chosen by reverse validation": _choose_c,
    "no cap on the reviews' vocabulary": _remove_cap,
}


def describe_basis(substitutes: list[str]) -> str:
    encoders = " and ".join(name for name in substitutes if name != HOTELS)
    parts = [f"{encoders} in place of AraBERT"] * bool(encoders) + ["substitute hotels"] * (HOTELS in substitutes)
    return ", and ".join(parts) or "the paper's own data"


def _mark_substitutes(finding: Finding) -> str:
    encoders = [name for name in finding.substitutes if name != HOTELS]
    return finding.comparison.label + "†" * (HOTELS in finding.substitutes) + "".join(f" ({e})" for e in encoders)


class Scorecard:
    """Each claim's verdict, and the same again under tuning and under the choices that the paper leaves open."""

    def __init__(self, results: BookResults) -> None:
        self.results = results
        self.verdicts = judge_claims(claims.CLAIMS, results)

    def get_verdict(self, text: str) -> Verdict:
        [verdict] = (verdict for verdict in self.verdicts if verdict.claim.text.startswith(text))
        return verdict

    def count_outcome(self, outcome: str) -> int:
        return sum(verdict.outcome == outcome for verdict in self.verdicts)

    def count_decided_by_own_data(self) -> int:
        return sum(not verdict.substitutes and verdict.outcome in (HOLDS, FAILS) for verdict in self.verdicts)

    def judge_variation(self, variation: Variation) -> dict[str, Verdict]:
        """Judge the claims on TF-IDF methods that the variation changes, and for which all of its runs are stored."""

        def is_affected(claim: Claim) -> bool:
            is_changed = any(variation(t.dataset, t.method) and not t.parameters for t in claim.terms)
            return is_changed and all(term.method in TFIDF for term in claim.terms)

        verdicts = judge_claims(list(filter(is_affected, claims.CLAIMS)), self.results, variation)
        return {v.claim.text: v for v in verdicts if all(finding.is_run for part in v.findings for finding in part)}

    @cached_property
    def open_choices(self) -> dict[str, dict[str, Verdict]]:
        return {name: self.judge_variation(variation) for name, variation in OPEN_CHOICES.items()}

    def tabulate_tuned_verdicts(self) -> Table:
        tuned = {tuning.SELECTIONS[rule]: self.judge_variation(tuning.make_variation(rule)) for rule in tuning.RULES}
        rows = []
        for verdict in self.verdicts:
            under_rules = [by_text[verdict.claim.text] for by_text in tuned.values() if verdict.claim.text in by_text]
            if len(under_rules) == len(tuned) and {other.outcome for other in under_rules} != {verdict.outcome}:
                mark = "†" * any(other.substitutes for other in [verdict, *under_rules])
                rows.append([verdict.claim.text + mark, verdict.outcome, *(other.outcome for other in under_rules)])
        header = ["The paper's claim", "Untuned", *tuned]
        return make_table(
            header, rows, "Each claim on the TF-IDF methods whose verdict changes with tuning", kind="prose"
        )

    def list_notes(self, verdict: Verdict) -> list[str]:
        if not verdict.deciding:
            return []
        notes = [f"Rests on {describe_basis(verdict.substitutes)}."]
        if verdict.outcome == FAILS and all(
            abs(end) < EQUIVALENCE_MARGIN for end in verdict.deciding.estimate.interval
        ):
            notes.append("The difference is equivalent to zero.")
        if verdict.substitutes and verdict.without_hotels and verdict.outcome in (HOLDS, FAILS, INCONCLUSIVE):
            is_confirmed = verdict.without_hotels == verdict.outcome != INCONCLUSIVE
            ending = " agree." if is_confirmed else f": {verdict.without_hotels}."
            notes.append(f"The two pairs without hotels{ending}")
        alternatives = []
        for name, by_text in self.open_choices.items():
            if (other := by_text.get(verdict.claim.text)) and other.outcome != verdict.outcome:
                findings = (finding for part in other.findings for finding in part)
                value = next(f.estimate.value for f in findings if f.comparison == verdict.deciding.comparison)
                # Fewer seeds can make a verdict inconclusive by themselves, so the effect must also halve or reverse.
                if other.outcome != INCONCLUSIVE or value / verdict.deciding.estimate.value < 0.5:
                    difference = format_number(value, "+.1f")
                    alternatives.append(f"With {name}: {other.outcome}, and this comparison is {difference}.")
        if alternatives:
            notes.append(" ".join(["It turns on a choice that the paper leaves open.", *alternatives]))
        return notes

    def tabulate_claims(self, theme: str) -> Table:
        rows = []
        for number, verdict in enumerate(self.verdicts, 1):
            if verdict.claim not in claims.THEMES[theme]:
                continue
            text = Markup(
                '<span id="claim-{0}">{0}.</span> {1}<br><small>{2} · <a href="#evidence-{0}">Evidence</a></small>'
            )
            outcome = Markup('<span class="verdict {}">{}</span><br><small>{}</small>').format(
                verdict.outcome.replace(" ", "-"), verdict.outcome, " ".join(self.list_notes(verdict))
            )
            rows.append(
                [text.format(number, verdict.claim.text, verdict.claim.section), outcome, _format_deciding(verdict)]
            )
        return make_table(
            ["The paper's claim", "Verdict", "The deciding comparison, in points"], rows, kind="prose claims"
        )

    def tabulate_evidence(self) -> Exhibits:
        """Return a table for each claim, with every comparison that it makes."""
        exhibits = []
        for number, verdict in enumerate(self.verdicts, 1):
            rows = [
                [
                    _mark_substitutes(finding),
                    ", ".join(map(format_number, finding.means)) if len(finding.means) == 2 else "",
                    finding.seed_count,
                    str(finding.estimate),
                    _format_published(finding),
                ]
                for part in verdict.findings
                for finding in part
            ]
            caption = Markup('<span id="evidence-{0}">Claim {0}.</span> {1}').format(number, verdict.claim.text)
            table = make_table(["Comparison", "Accuracies", "Seeds", "Ours", "Paper"], rows, caption, kind="evidence")
            exhibits.append(table if any(table.Accuracies) else table.drop(columns="Accuracies"))
        return Exhibits(exhibits)

    def tabulate_abstract(self) -> Table:
        """Return the verdicts on the claims of the paper's abstract, and on its main conclusion."""
        rows = [
            [
                Markup('<a href="report/claims.html#claim-{}">{}</a>').format(number, verdict.claim.text),
                Markup('<span class="verdict {}">{}</span>').format(verdict.outcome.replace(" ", "-"), verdict.outcome),
                describe_basis(verdict.substitutes) if verdict.deciding else "not run",
            ]
            for number, verdict in enumerate(self.verdicts, 1)
            if "Abstract" in verdict.claim.section or verdict.claim.text.startswith("Fine-tuning has the best")
        ]
        return make_table(["The paper's claim, in our words", "Verdict", "Tested with"], rows, kind="prose")


def _format_published(finding: Finding) -> str:
    value = get_published_value(finding.comparison)
    return "no figure" if math.isnan(value) else format_number(value, "+.1f")


def _format_deciding(verdict: Verdict) -> Markup:
    if not (finding := verdict.deciding):
        return Markup('<span class="missing">not run</span>')
    template = Markup('{}<br>Paper: {}<br>Ours: <span class="whole">{}</span>')
    return template.format(_mark_substitutes(finding), _format_published(finding), str(finding.estimate))


@cache
def get_scorecard() -> Scorecard:
    return Scorecard(get_results())


def plot_effects(results: BookResults) -> Picture:
    """A forest plot of each method's gain over the SVM, here and in the paper."""
    panels: dict[str, Any] = {}
    our_label = "Ours († substitute hotels in the reviews)" if get_mark(results.reviews) else "Ours"
    for dataset, title in zip(results.arabic, ("Reviews", "Tweets"), strict=True):
        columns = {method: runs for method, runs in select_columns(results, dataset).items() if method != BASELINE}
        gains = [published.get_mean(dataset, method) - published.get_mean(dataset, BASELINE) for method in columns]
        series = {our_label: [results.estimate_gain(dataset, m) for m in columns], "The paper, with AraBERT": gains}
        panels[title] = [captions.get_method_title(*column) for column in columns.items()], series
    caption = "Each method's gain over the SVM with no adaptation. Bars are 95% intervals; the paper gives none."
    return figures.plot_dot_panels(panels, "Gain over the SVM, in points of accuracy", caption)


def plot_cells(results: BookResults) -> Picture:
    """Our accuracy against the paper's, for each cell of Tables 2 and 3."""
    figure, axes = create_figure(2, 4.6, sharey=True)
    descriptions = []
    for ax, dataset, title in zip(axes, results.arabic, ("Reviews", "Tweets"), strict=True):
        ax.axline((50, 50), slope=1, color=GREY, linewidth=1)
        for index, (method, runs) in enumerate(select_columns(results, dataset).items()):
            pairs = group_by_pair(runs)
            theirs = [published.get_mean(dataset, method, [pair]) for pair in pairs]
            label, fill = captions.get_method_title(method, runs), "none" if method in TRANSFORMERS else "full"
            ours = list(map(compute_mean, pairs.values()))
            ax.plot(theirs, ours, "osD^vP<>"[index], color=COLOURS[index], fillstyle=fill, ms=5, label=label)
            difference = compute_mean(runs) - published.get_mean(dataset, method)
            descriptions += [f"{title}, {label}: {format_number(difference, '+.1f')}."] * bool(runs)
        ax.set(title=title, xlabel="The paper's accuracy (%)", xlim=(45, 100), ylim=(45, 100), aspect=1)
    axes[0].set_ylabel(f"Our accuracy (%){', † for reviews' * bool(get_mark(results.reviews))}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    alt = f"Scatter plots of our accuracy against the paper's. Ours less the paper's: {' '.join(descriptions)}"
    return Picture(figure, alt, "Each mark is one cell of Tables 2 and 3. On the line, we match the paper.")


def format_verdicts(parameters: dict[str, Any]) -> str:
    """Return each claim's verdict, with `parameters` set for every method that has them. Nothing is trained."""
    check_names(parameters, {name: None for method in METHODS for name in defaults.get_defaults(method)})
    if parameters.keys() & {"sources", "targets"}:
        raise DasentError("A claim names its own pairs, so sources and targets do not apply.")
    lines = []
    for verdict in judge_claims(claims.CLAIMS, BookResults(), lambda _, m: defaults.filter_parameters(m, parameters)):
        lines.append(f"{verdict.outcome if verdict.deciding else 'not run':18} {verdict.claim.text}")
        if finding := verdict.deciding:
            missing_count = sum(not f.is_run for part in verdict.findings for f in part)
            detail = (
                f"{_mark_substitutes(finding)}: {finding.estimate}. Rests on {describe_basis(verdict.substitutes)}."
            )
            lines.append(f"{'':18} {detail}" + f" {missing_count} comparisons have not been run." * bool(missing_count))
    return "\n".join(lines)
