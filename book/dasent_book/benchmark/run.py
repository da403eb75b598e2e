"""Running the benchmark's parts, and storing them for the manual's performance page."""

from dasent._utils.errors import make_choice_error
from dasent._utils.paths import check_writable
from dasent.study.records import describe_environment
from dasent.study.store import get_store
from dasent_book.benchmark import commands, encoders, scale, tfidf

PARTS = {
    "originals": tfidf.benchmark_originals,
    "peer": tfidf.benchmark_peer,
    "encoders": encoders.benchmark_encoders,
    "commands": commands.benchmark_commands,
    "features": commands.benchmark_features,
    "scale": scale.benchmark_scale,
    "uncapped": scale.benchmark_uncapped,
}


def run_parts(parts: list[str]) -> None:
    for part in set(parts) - PARTS.keys():
        raise make_choice_error("part", part, PARTS)
    store = get_store()
    check_writable(store.output_directory)
    for part in parts or PARTS:
        if rows := PARTS[part]():
            store.write_file(f"benchmark/{part}.json", {"rows": rows, "environment": describe_environment()})
            print(store.output_directory / "benchmark" / f"{part}.json")
