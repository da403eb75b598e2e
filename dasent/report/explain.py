"""Error analysis: the texts that a run misclassified, and the n-grams with the largest weights in a model."""

from typing import Any

import numpy as np
from scipy import sparse

from dasent._utils.errors import DasentError
from dasent.datasets.registry import find_loaded_dataset
from dasent.report.captions import format_caveats, format_pair
from dasent.report.frames import Table, make_table
from dasent.study.records import Record
from dasent.study.study import Study


def mistakes(runs: Record | list[Record], study: Study | None = None) -> Table:
    """Tabulate the misclassified test texts: each one's pair, `seed`, `text`, true `label` and, on `demo`, `gloss`.

    Args:
        runs: One record or a list. A record holds no text, so the corpus is read, and downloaded if need be.
        study: Needed only for runs on a file of your own that this process has not read.
    """
    runs = [runs] if isinstance(runs, Record) else runs
    rows, text_columns = [], ["text"]
    for run in runs:
        identity = run.identity
        dataset = study.dataset if study else find_loaded_dataset(identity.dataset, identity.data)
        if dataset is None or dataset.fingerprint != identity.data:
            raise DasentError(f"runs were made on {identity.dataset}. Give the Study of that data, as it was then.")
        texts = dataset.corpus.rows.iloc[run.item_ids[~run.is_correct]]
        text_columns = [name for name in ("text", "gloss") if name in texts]
        for *cells, label in texts[[*text_columns, "label"]].itertuples(index=False):
            rows.append([format_pair(identity.pair), identity.seed, *cells, ("negative", "positive")[label]])
    header = ["pair", "seed", *text_columns, "label"]
    return make_table(header, rows, "Misclassified texts", format_caveats(runs), kind="prose")


def leans_on(model: Any, features: Any = None, most: int = 10) -> Table:
    """Tabulate the `weight` of the n-grams that move a fitted model furthest toward each class.

    An n-gram's weight is the score of a text that contains it alone, less the score of an empty text. For the SVM that
    is its coefficient. For the other methods it is an approximation, since they are not linear.

    Args:
        model: A fitted model with `decision_function`: one on features, or `SelfTrain`.
        features: The fitted `Tfidf` that the model was trained on, if it does not read texts.
        most: How many n-grams are listed for each class.
    """
    if features is not None:
        ngrams = features.get_feature_names_out()
        probes = sparse.eye(len(ngrams) + 1, len(ngrams), format="csr")  # the last row is empty
    elif hasattr(model, "get_feature_names_out"):
        ngrams = model.get_feature_names_out()
        probes = [*ngrams, ""]
    else:
        raise DasentError(f"{type(model).__name__} has no n-grams of its own. Pass its fitted Tfidf as features.")
    scores = model.decision_function(probes)
    weights = scores[:-1] - scores[-1]
    order = np.argsort(-weights, kind="stable")
    selected = order if 2 * most >= len(order) else [*order[:most], *order[len(order) - most :]]
    rows = [[str(ngrams[index]), float(weights[index])] for index in selected]
    return make_table(["n-gram", "weight"], rows, "The n-grams with the largest weights", formats={"weight": "+.2f"})
