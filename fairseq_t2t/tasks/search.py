"""What a user can ask of search."""

from dataclasses import dataclass, replace
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.options import check_options, option

STORED_NUMBERS = ("beam", "lenpen", "no_repeat_ngram_size", "max_len_b")
"""fairseq's own flags whose defaults travel in the checkpoint. A task holds each as `search_NAME`."""
STORED_OWN = (
    "no_rerank", "consensus", "first_finished", "copy_unknown", "collapse_repeats", "detokenise", "steer", "meaning",
)  # fmt: skip
"""Our flags that travel likewise. A task holds each under its own name."""


@dataclass(frozen=True)
class Search:
    """Where fairseq has a flag for the same thing, the name is fairseq's."""

    beam: int = option(5, "hypotheses kept for each record; 1 is greedy", least=1, most=10_000)
    nbest: int = option(1, "texts returned for each record", least=1, most=10_000)
    lenpen: float = option(1.0, "a text scores its log-probability over its length to this power", least=-10, most=10)
    min_len: int = option(1, "the fewest tokens in a text", least=0)
    max_len_a: float = option(0.0, "a text has at most a * source length + b tokens", least=0)
    max_len_b: int = option(200, "see max_len_a", least=0, most=100_000)
    no_repeat_ngram_size: int = option(0, "no run of this many tokens occurs twice; 0 allows any", least=0)
    no_rerank: bool = option(False, "plain search, without the fact-aware steps")
    consensus: int = option(
        0, "of equally faithful texts, take the one most like this many samples", least=0, most=1000
    )
    steer: float = option(0.0, "how hard beam search is drawn to unstated values and from faults", least=0, most=100)
    meaning: str = option(
        "auto",
        "check texts by meaning too, with a model that is downloaded; auto does so for a pretrained backbone",
        choices=("auto", "on", "off"),
    )
    first_finished: bool = option(False, "end beam search once --beam texts have finished, as fairseq's own does")
    copy_unknown: bool = option(False, "allow the unknown word, and replace it by the most attended source word")
    collapse_repeats: bool = option(False, "remove directly repeated runs of one to four tokens")
    detokenise: str = option("off", "join a text's Treebank tokens, as in `a -lrb- b -rrb- .`", choices=("on", "off"))
    sampling: bool = option(False, "draw texts at random")
    sampling_topk: int = option(-1, "draw only from this many likeliest words")
    sampling_topp: float = option(-1.0, "draw only from the likeliest words that add up to this probability", most=1)
    temperature: float = option(1.0, "above 1 flattens each word's distribution, below 1 sharpens it", least=1e-4)
    seed: int = option(1, "the seed for sampling", least=0)

    def __post_init__(self) -> None:
        check_options(self)
        if self.nbest > self.beam and not self.sampling:
            raise InputError(f"--nbest {self.nbest} needs a --beam at least as large, not {self.beam}")
        if (self.sampling_topk > 0 or self.sampling_topp > 0) and not self.sampling:
            raise InputError("--sampling-topk and --sampling-topp need --sampling")
        if self.min_len > self.max_len_b and not self.max_len_a:
            raise InputError(f"--min-len {self.min_len} is above --max-len-b {self.max_len_b}; change one")

    def changed(self, **changes: Any) -> "Search":
        """With other values. A beam that is not named widens to hold the n-best list."""
        if unknown := changes.keys() - vars(self).keys():
            raise InputError(f"search has no option {min(unknown)}; it has {', '.join(vars(self))}")
        changes.setdefault("beam", max(self.beam, changes.get("nbest", 1)))
        return replace(self, **changes)
