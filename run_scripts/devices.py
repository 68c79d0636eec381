"""Turns `--device` into a device that works."""

import torch


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=int(name) if name.isdecimal() else name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Cannot use the device {name}: {str(error).splitlines()[0]}") from error
