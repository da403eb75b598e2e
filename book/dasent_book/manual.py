"""The manual's generated tables: performance, and the versions behind the stored study."""

import math
from collections import Counter, defaultdict
from typing import Any

from markupsafe import Markup

from dasent.methods.registry import TRANSFORMERS
from dasent.report.captions import get_method_title
from dasent.report.frames import Table, format_number, make_table
from dasent.study.store import get_store
from dasent_book.metadata import read_metadata

_TEMPLATES = {
    "gb": "{:.1f} GB",
    "accuracy": "{:.1f}% correct",
    "share of matmul": "{:.0f}% of peak",
    "epochs": "{} epochs",
}


def _format_measurement(measurement: dict[str, Any]) -> Markup:
    if "refused" in measurement:
        return Markup("refused<br><small>past the memory limit</small>")
    details = ", ".join(
        template.format(measurement[name]) for name, template in _TEMPLATES.items() if name in measurement
    )
    seconds = measurement["seconds"]
    return Markup("{} s<br><small>{}</small>").format(
        f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.3g}", details
    )


def tabulate_benchmark(part: str, caption: str) -> Table:
    stored = read_metadata(f"benchmark/{part}.json")
    lines = stored.get("rows", [])
    baselines = {line["baseline"] for line in lines}
    rows = []
    for line in lines:
        ratio = line["theirs"].get("seconds", math.nan) / line["ours"].get("seconds", math.nan)
        other = (
            [line["baseline"], _format_measurement(line["theirs"]), f"{format_number(ratio, ',.1f')}×"]
            if line["theirs"]
            else [""] * 3
        )
        rows.append([line["task"], _format_measurement(line["ours"]), *other])
    note = f"Measured on {stored['environment']['hardware']}." if stored else "This part has not been run."
    table = make_table(["Task", "dasent", "Against", "Theirs", "Ratio"], rows, caption, note)
    if not any(baselines):
        return table[["dasent"]]
    # A baseline that all of the rows share is named once, in the heading.
    return table.drop(columns="Against").rename(columns={"Theirs": min(baselines)}) if len(baselines) == 1 else table


def tabulate_versions() -> Table:
    values_by_name = defaultdict(set)
    for run in get_store().read_all():
        for name, value in run.environment.items():
            values_by_name[name].add(value)
    rows = [[name, ", ".join(sorted(values))] for name, values in values_by_name.items()]
    return make_table(
        ["What", "As the records state it"], rows, "What produced the records behind this book", kind="prose"
    )


def tabulate_precisions() -> Table:
    """Count the stored encoder runs by the device and precision that their records state."""
    runs = [run for method in TRANSFORMERS for run in get_store().read_all(method=method)]
    counts = Counter((get_method_title(run.identity.method, [run]), run.environment["device"]) for run in runs)
    rows = [
        [title, device if " in " in device else f"{device} in float32", n]
        for (title, device), n in sorted(counts.items())
    ]
    return make_table(["Method", "Device and precision", "Records"], rows, "The encoder runs", kind="prose")
