"""Checkpoints that are whole or refused. They are files of `torch.save`."""

import os
import zipfile
from pathlib import Path
from typing import Any

import torch


def save_checkpoint(state: Any, path: str | os.PathLike[str]) -> None:
    """Whenever the process dies, `path` holds a whole checkpoint: the new one or the one before.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     samebits.torch.save_checkpoint({"step": 3}, f"{directory}/run.pt")
    ...     samebits.torch.load_checkpoint(f"{directory}/run.pt")
    {'step': 3}
    """
    unfinished = Path(f"{os.fspath(path)}.{os.getpid()}.unfinished")
    try:
        with unfinished.open("wb") as file:
            torch.save(state, file)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def load_checkpoint(path: str | os.PathLike[str]) -> Any:
    """`torch.load` of tensors and plain values, after checking the checksums that `torch.save` writes and it ignores.

    >>> samebits.torch.load_checkpoint("/dev/null")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: ... cannot be read as a checkpoint: it is damaged, or no file of torch.save
    """
    with open(path, "rb") as file:
        try:
            if zipfile.ZipFile(file).testzip() is not None:
                raise zipfile.BadZipFile("a checksum is wrong")
            file.seek(0)
            return torch.load(file, weights_only=True)
        except Exception as error:  # What a damaged file raises depends on where the damage is.
            raise ValueError(
                f"{path} cannot be read as a checkpoint: it is damaged, or no file of torch.save"
            ) from error
