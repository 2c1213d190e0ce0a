"""Which facts of a record a text states, leaves out, gets wrong or makes up, learned from the training pairs."""

from fairseq_t2t.scoring.facts.checker import FactChecker
from fairseq_t2t.scoring.facts.loading import load_checker
from fairseq_t2t.scoring.facts.meaning import MeaningChecker
from fairseq_t2t.scoring.facts.report import FactReport, FactSummary, FieldCounts, Finding, summarise

__all__ = [
    "FactChecker",
    "FactReport",
    "FactSummary",
    "FieldCounts",
    "Finding",
    "MeaningChecker",
    "load_checker",
    "summarise",
]
