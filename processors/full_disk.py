"""Makes a library's failure to write an `OSError` that names the folder, as Python's own writers raise."""

import errno
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# How safetensors and tokenizers word the system's error, and how `torch.save` words a short write.
_RUST_ERROR = re.compile(r"\(os error (\d+)\)")
_TORCH_ERROR = re.compile(r"PytorchStreamWriter failed|unexpected pos \d+ vs|iostream error")


def _error_number(error: BaseException | None) -> int | None:
    if isinstance(error, OSError):
        return error.errno
    if found := _RUST_ERROR.search(str(error)):
        return int(found[1])
    return errno.ENOSPC if _TORCH_ERROR.search(str(error)) else None


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """TensorBoard writes on a thread of its own, and raises again on ours, so the thread's traceback is dropped."""
    report = threading.excepthook
    threading.excepthook = lambda failed: None if _error_number(failed.exc_value) in _NO_ROOM else report(failed)
    try:
        yield
    except Exception as error:  # `tokenizers` raises a bare Exception.
        number = _error_number(error)
        if number is None or number not in _NO_ROOM or getattr(error, "filename", None):
            raise
        raise OSError(number, os.strerror(number), str(folder)) from error
    finally:
        threading.excepthook = report
