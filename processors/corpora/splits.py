"""The names that training gives to splits: `train`, `validation` and `test`."""

from functools import cache

from processors.datafiles.splits import is_training, outside_splits

TRAIN, VALIDATION, TEST = "train", "validation", "test"


@cache
def split_name(name: str) -> str:
    """A split that is none of the usual three keeps its name, and is never learnt from.

    >>> [split_name(name) for name in ("Dev", "restval", "testing", "testA", "extra")]
    ['validation', 'train', 'test', 'testA', 'extra']
    """
    if is_training(name):
        return TRAIN
    # Each must stand for the other, since `test` takes in `testA`, which is not the whole of it.
    same = (usual for usual in (VALIDATION, TEST) if not outside_splits(name, [usual]) + outside_splits(usual, [name]))
    return next(same, name)
