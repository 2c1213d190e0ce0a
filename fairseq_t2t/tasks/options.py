"""The options that all tasks share."""

from dataclasses import dataclass
from typing import Optional

from fairseq_t2t.options import option, same_option
from fairseq_t2t.tasks.examples import MAX_WORDS
from fairseq_t2t.tasks.search import STORED_NUMBERS, STORED_OWN, Search

# ruff: noqa: UP045 (fairseq and omegaconf read `Optional` but not `| None`)


@dataclass
class TaskOptions:
    data: str = option("", "a folder with train, valid and test files, or a single file to split")
    encoding: str = option("utf-8", "that of the data's text files, such as windows-1252")
    split_seed: Optional[int] = option(None, "which rows of a single file are held out, whatever --seed is; 1 if unset")
    given: str = option("", "not a flag: the names of the options that the command was given")
    cache_dir: str = option("", "where large splits are kept tokenised; the default is in the user's cache folder")
    max_source_words: int = option(512, "shorten, and report, a source with more tokens", least=1, most=MAX_WORDS)

    placeholder_fields: str = option("", "fields whose values stand as placeholders, filled back in, such as name,near")
    ignore_fields: str = option("", "columns that the model does not see, separated by commas, such as id,notes")
    no_repair: bool = option(False, "train on every row as it is, even where its text disagrees with its record")
    supported_only: bool = option(False, "train and validate only on the parts of texts that their rows support")
    no_blanks: bool = option(False, "do not add copies of training rows with blank cells and those clauses cut")
    no_respelling: bool = option(False, "give the model dates, numbers and names as typed, not as the texts spell them")
    whole_runs: bool = option(False, "in a script without spaces, take a run of characters as one word")

    backbone: str = option("", "for --arch pretrained: a T5 or BART, by its name on the model hub or as a folder")
    vocabulary: str = option("", "a file with one word on each line, to replace the counted vocabulary")
    max_words: int = option(20_000, "the most words in the counted vocabulary", least=1)
    min_count: int = option(0, "keep words that this many training rows hold; 0 chooses by the data's size", least=0)
    generate_copied_words: bool = option(False, "let the model also generate words that training could always copy")

    swap_rate: float = option(
        0.3, "how often a value that the text repeats is swapped for a random one", least=0, most=1
    )
    hide_rate: float = option(0.05, "how often a word that can be copied is made unknown", least=0, most=1)
    no_forced_copy: bool = option(False, "let training explain a repeated value by generating it, as the papers do")
    coverage_loss: float = option(0.0, "the weight of the penalty for attending to a word again", least=0)
    no_ema_warmup: bool = option(False, "use --ema-decay from the first update")
    clip_value: float = option(0.0, "clip each gradient to this size; 0 does not", least=0)
    halve_lr_after: int = option(0, "halve the rate when validation BLEU falls this many times in a row", least=0)
    valid_bleu_items: int = option(
        1000, "the most validation items, evenly spread, to compute BLEU on; 0 is none", least=0
    )

    precision: str = option("auto", "auto is bfloat16 where it is fast", choices=("auto", "float32", "bfloat16"))
    no_ema: bool = option(False, "generate or validate with the plain weights")
    require_ema: bool = option(False, "refuse a checkpoint that has no averaged weights")

    no_rerank: bool = same_option(Search, "no_rerank")
    consensus: Optional[int] = same_option(Search, "consensus", default=None)
    steer: Optional[float] = same_option(Search, "steer", default=None)
    meaning: Optional[str] = same_option(Search, "meaning", default=None)
    first_finished: bool = same_option(Search, "first_finished")
    copy_unknown: bool = same_option(Search, "copy_unknown")
    collapse_repeats: bool = same_option(Search, "collapse_repeats")
    detokenise: Optional[str] = same_option(Search, "detokenise", default=None)
    search_beam: Optional[int] = option(None, "the beam size to store in the checkpoint as its default")
    search_lenpen: Optional[float] = option(None, "the length penalty to store likewise")
    search_no_repeat_ngram_size: Optional[int] = option(None, "the ban on repeats to store likewise")
    search_max_len_b: Optional[int] = option(None, "the length limit to store likewise")

    def search(self, stored: Search) -> Search:
        """With this command's search options applied."""
        options = {name: getattr(self, f"search_{name}") for name in STORED_NUMBERS}
        options |= {name: getattr(self, name) for name in STORED_OWN}
        return stored.changed(
            **{name: value for name, value in options.items() if value is not None and value is not False}
        )
