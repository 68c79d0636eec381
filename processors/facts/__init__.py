"""The fact check: does a paraphrase say what its source says? It reads words, links them, aligns and compares."""

from processors.conservation.faults import FAULT_KINDS, Fault
from processors.facts.checker import FactChecker
from processors.facts.comparison import compare_facts
from processors.facts.reading import Facts, read_facts

__all__ = ["FAULT_KINDS", "FactChecker", "Facts", "Fault", "compare_facts", "read_facts"]
