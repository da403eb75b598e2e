"""A hash of a custom estimator's code and state, so that an edit never reuses an old record.

A class that is defined in a notebook has no source file, so the hash is of compiled code. It follows a class to its
bases, a function to the values and modules that it names, and any other object to its pickled state. It stops at
installed libraries, which count by name and version. Comments and line numbers do not count.
"""

import dis
import hashlib
import inspect
import os
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from dasent._utils import paths

#: Code that uses one of these names can depend on values that no hash sees.
_DYNAMIC_NAMES = {"environ", "getenv", "globals", "import_module", "__import__"}
_SCALAR_TYPES = (int, float, complex, type(None), type(...))
#: Audit events that show an input whose content cannot be hashed, and the name under which it is listed.
_OPAQUE_EVENTS, _OPAQUE = {"socket.connect", "subprocess.Popen", "os.system", "sqlite3.connect"}, "<opaque>"
#: The inputs seen so far for each digest. They accumulate, since a method may cache a file after its first use.
_inputs: dict[str, set[str]] = defaultdict(set)
_active_inputs: list[set[str]] = []


def hash_file(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_encoder(encoder: Any) -> str | None:
    """Return a hash of an encoder's files, or None if it is not a directory."""
    if not isinstance(encoder, str | Path) or not Path(encoder).is_dir():
        return None
    files = sorted(path for path in Path(encoder).iterdir() if path.is_file())
    return hashlib.sha256(b"".join(p.name.encode() + bytes.fromhex(hash_file(p)) for p in files)).hexdigest()[:16]


class CodeHash:
    """`digest` changes with the code and the state of `roots`. If a part cannot be hashed, it is new every time."""

    def __init__(self, *roots: Any) -> None:
        #: The files that a string or a path in the code or the state names. The digest covers their content.
        self.files: set[str] = set()
        self.nonce = uuid.uuid4().hex
        self._visited: dict[int, tuple[int, Any]] = {}
        self._hasher = hashlib.sha256()
        self._update(roots)
        self.digest = self._hasher.hexdigest()[:12]

    @contextmanager
    def monitor_inputs(self) -> Iterator[None]:
        """Detect the files, processes and connections that the code uses in this context."""
        if not _inputs:  # the first use in this process
            sys.addaudithook(_record_event)
        _active_inputs.append(_inputs[self.digest])
        try:
            yield
        finally:
            _active_inputs.pop()

    def get_version(self) -> str:
        """Return the digest, extended by the monitored inputs that it does not cover."""
        names = sorted(_inputs.get(self.digest, set()) - self.files)
        hashes = [self.nonce if name == _OPAQUE else hash_file(name) for name in names if _is_user_input(name)]
        return f"{self.digest}+{paths.hash_text(' '.join(hashes))[:6]}" if hashes else self.digest

    def _update(self, value: Any) -> None:
        if isinstance(value, str) and len(value) < 4096 and os.path.isfile(value):  # noqa: PTH113, which never raises
            self.files.add(os.path.realpath(value))
            self._update(hash_file(value).encode())
        if isinstance(value, (str, bytes, *_SCALAR_TYPES)):
            self._hasher.update(value + b"\0" if isinstance(value, bytes) else ascii(value).encode())
        elif id(value) in self._visited and not isinstance(value, tuple | frozenset):
            self._hasher.update(b"@%d" % self._visited[id(value)][0])
        else:
            self._visited[id(value)] = len(self._visited), value  # the reference prevents reuse of the id
            self._hasher.update(f"({type(value).__name__}".encode())
            for dependency in _list_dependencies(value):
                self._update(dependency)
                self._hasher.update(b",")
            self._hasher.update(b")")


def _record_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _active_inputs and event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
        _active_inputs[-1].add(os.path.realpath(os.fsdecode(arguments[0])))
    elif _active_inputs and event in _OPAQUE_EVENTS:
        _active_inputs[-1].add(_OPAQUE)


def _is_user_input(name: str) -> bool:
    system: list[Any] = ["/proc", "/sys", "/dev", "/etc", "/usr", paths.CACHE_DIRECTORY, paths.get_corpus_directory()]
    is_excluded = paths.is_library_file(name) or any(map(Path(name).is_relative_to, system))
    return name == _OPAQUE or (Path(name).is_file() and not is_excluded)


def _is_library(module_name: str) -> bool:
    """Whether a module belongs to Python, dasent or an installed library, and not to the user."""
    package = module_name.partition(".")[0]
    module = sys.modules.get(package)
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    return package != "__main__" and (paths.is_library_file(file) if file else package in sys.stdlib_module_names)


def _list_dependencies(value: Any) -> list[Any]:
    """Return the values that one object depends on directly."""
    if isinstance(value, type | FunctionType | ModuleType):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or "builtins"
        if _is_library(module):
            version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", "")
            return [module, getattr(value, "__qualname__", ""), str(version), vars(value).get("__wrapped__")]
    if type(value) in (list, tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, type | ModuleType):
        members = [(name, member) for name, member in vars(value).items() if _is_user_member(name, member)]
        return [*getattr(value, "__bases__", ()), *members]
    if isinstance(value, FunctionType):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        references = _resolve_references(value.__code__, value.__globals__)
        return [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), closure, *references]
    if isinstance(value, CodeType):
        nonce = uuid.uuid4().hex if _DYNAMIC_NAMES & set(value.co_names) else None
        return [value.co_code, value.co_names, value.co_varnames, value.co_consts, nonce]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if hasattr(value, "__wrapped__"):  # a static method, or a function that is cached or compiled
        return [value.__wrapped__]
    if isinstance(value, np.vectorize):  # its other attributes are caches
        return [value.pyfunc, value.otypes, value.signature]
    return _get_pickled_state(value)


def _get_pickled_state(value: Any) -> list[Any]:
    try:
        state = value.__reduce_ex__(4)
    except Exception:  # a connection or a generator, for example, whose state is unknown
        return [uuid.uuid4().hex]
    return [state] if isinstance(state, str) else [list(part) if isinstance(part, Iterator) else part for part in state]


def _is_user_member(name: str, member: Any) -> bool:
    """Whether the user, and not Python or scikit-learn, put this member in a class or a module."""
    if inspect.isgetsetdescriptor(member) or inspect.ismemberdescriptor(member) or name == "_abc_impl":
        return False
    is_generated = (name.startswith("__") and name.endswith("__")) or (name.startswith("set_") and "request" in name)
    return inspect.isroutine(member) and not inspect.ismethoddescriptor(member) if is_generated else True


def _resolve_references(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Yield the global values that the code reads, and the modules that it imports."""
    operands: list[Any] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            level, names = operands[-2:]
            try:
                yield __import__(instruction.argval, namespace, None, names, level)
            except ImportError:  # the code may guard against this
                yield None
        if instruction.opname != "EXTENDED_ARG":
            operands.append(instruction.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _resolve_references(constant, namespace)
