"""Reads caption data sets a row at a time, in the formats of docs/reference/files.md, and writes them back augmented.

    data = open_data("captions.csv", ReadOptions(column="alt"))   # a file, a folder, a glob, or "-" for a pipe
    for row in data.rows():                                       # every row, in order; may be called again
        row.place       # "captions.csv, line 7"
        row.fields      # the row, whole, as a mapping
        row.texts       # its captions: one, or several if the cell is a list
        row.image       # the photo's file name, where the format has a place for one; a table's is in `fields`
        row.split       # the split that its fields or its file name, if any does
        row.fault       # for a bad row, one sentence that names its place and the cause; it then has no captions
        row.skipped     # why a sound row has no captions, as with a blank one or one in another split

A row is a line of text, a row of a table, a shard's sample, a COCO annotation, or an image of a Karpathy, MDETR or
Entities data set. What makes a whole input unreadable is a `ValueError` or an `OSError` that names the file and the
flag that helps. `run_scripts.options.files` has those flags, and `json_line` writes any row's fields as JSON.

Nothing here imports torch, and pyarrow and datasets are imported only for their own formats.
"""

from processors.datafiles.fields.exact_json import json_line
from processors.datafiles.formats.lines import Texts
from processors.datafiles.opening import FORMATS, open_data
from processors.datafiles.rows import DataFile, ReadOptions, Row

__all__ = ["FORMATS", "DataFile", "ReadOptions", "Row", "Texts", "json_line", "open_data"]
