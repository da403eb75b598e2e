import json
import os
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from hypothesis import settings

from dasent import clean
from dasent.datasets.readers import read_demo
from dasent.methods.pretrained import ARABERT

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
CORPORA = Path(os.environ["DASENT_DATA"]).absolute() if os.environ.get("DASENT_DATA") else None

#: Each marker, and the environment variable without which its tests are skipped.
REQUIRED_VARIABLES = {"slow": "CI", "corpus": "DASENT_DATA", "browser": "DASENT_BOOK"}
#: A test that uses one of these fixtures gets the marker.
FIXTURE_MARKERS = {"corpora": "corpus", "tiny_bert": "torch"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in FIXTURE_MARKERS.keys() & set(getattr(item, "fixturenames", ())):
            item.add_marker(FIXTURE_MARKERS[fixture])
        for marker, variable in REQUIRED_VARIABLES.items():
            if item.get_closest_marker(marker) and not os.environ.get(variable):
                item.add_marker(pytest.mark.skip(reason=f"{variable} is not set"))
    items.sort(key=lambda item: not item.get_closest_marker("slow"))  # so that none is left running alone at the end


@pytest.fixture(autouse=True)
def results(tmp_path, monkeypatch):
    """Each test has an empty results directory, and no corpus unless it requests the `corpora` fixture."""
    monkeypatch.setenv("DASENT_RESULTS", str(tmp_path / "results"))
    monkeypatch.setenv("DASENT_DATA", str(tmp_path / "data"))
    return tmp_path / "results"


@pytest.fixture
def corpora(monkeypatch):
    monkeypatch.setenv("DASENT_DATA", str(CORPORA))


@pytest.fixture
def stored(monkeypatch, tmp_path):
    """The stored study is read."""
    monkeypatch.delenv("DASENT_RESULTS")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reference():
    return lambda name: json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


@pytest.fixture
def start(tmp_path):
    """Start the command line, as a user would."""
    processes = []

    def call(*arguments, **options):
        command = [sys.executable, "-m", "dasent", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
        processes.append(subprocess.Popen(command, **pipes | options))
        return processes[-1]

    yield call
    for process in processes:
        process.kill()


@pytest.fixture
def dasent(start):
    """Run the command line, check its exit status, and return its output."""

    def call(*arguments, status=0):
        process = start(*arguments)
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, out + err
        assert "Traceback" not in err
        return err if status else out

    return call


@pytest.fixture
def in_new_process(tmp_path):
    """Return a fitted model's scores after a round trip through joblib into another process."""

    def call(model, X):
        joblib.dump((model, X), tmp_path / "model")
        code = "import joblib; model, X = joblib.load('model'); joblib.dump(model.decision_function(X), 'scores')"
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
        return joblib.load(tmp_path / "scores")

    return call


@pytest.fixture(scope="session")
def reviews():
    """Sixty demo reviews of each domain."""
    return read_demo().groupby("domain").head(60).reset_index(drop=True)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A directory with a two-layer BERT and a WordPiece vocabulary."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    words = sorted({word for text in read_demo().text for word in clean(text).split()})
    letters = [chr(code) for code in range(0x621, 0x64B)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *words]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    directory = tmp_path_factory.mktemp("tiny") / "tiny-bert"
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(directory)
    torch.manual_seed(0)
    size = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=128, **size)
    transformers.BertModel(config).save_pretrained(directory)
    return str(directory)


@pytest.fixture
def arabert_directory(tiny_bert, tmp_path):
    pytest.importorskip("arabert")
    directory = tmp_path / Path(ARABERT).name
    directory.symlink_to(tiny_bert)
    return str(directory)
