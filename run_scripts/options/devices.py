"""Turns `--device` into a device that works."""

import torch


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device(
            torch.accelerator.current_accelerator() or "cpu" if torch.accelerator.is_available() else "cpu"
        )
    try:
        return torch.empty(0, device=int(name) if name.isdecimal() else name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Cannot use the device {name}: {str(error).splitlines()[0]}") from error


def process_device(name: str | None, local_index: int) -> torch.device:
    """The device for one of several processes on a machine."""
    if name is not None and (name.isdecimal() or ":" in name):
        return choose_device(name)
    kind = choose_device(name).type
    return torch.device(kind, local_index % torch.accelerator.device_count()) if kind != "cpu" else torch.device(kind)
