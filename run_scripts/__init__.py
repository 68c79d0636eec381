"""The commands: arguments and files. Heavy imports wait inside functions, so that `--help` is instant."""

from importlib.util import find_spec
from pathlib import Path

_found = find_spec("processors")
if _found and Path(_found.origin or ".").resolve().parent.parent != Path(__file__).resolve().parent.parent:
    raise SystemExit(f"{_found.origin or 'A folder'} hides the vipg package's own `processors`. Rename it.")
