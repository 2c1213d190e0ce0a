"""Our tasks, registered with fairseq."""

from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import register_task

from fairseq_t2t.host.task import TextTask
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.questions import QuestionGen, QuestionOptions
from fairseq_t2t.tasks.tables import MeaningToText, TableOptions, TableToText


@dataclass
class TextTaskConfig(TaskOptions, FairseqDataclass):
    reuse_dataloader = False  # Read by fairseq. Reused, a loader repeats its first epoch's order.


@dataclass
class TableToTextConfig(TableOptions, TextTaskConfig):
    pass


@dataclass
class QuestionGenConfig(QuestionOptions, TextTaskConfig):
    pass


@register_task("e2e_nlg", dataclass=TextTaskConfig)
class MeaningToTextTask(TextTask, MeaningToText):
    pass


@register_task("table_to_text", dataclass=TableToTextConfig)
class TableToTextTask(TextTask, TableToText):
    pass


@register_task("question_gen", dataclass=QuestionGenConfig)
class QuestionGenTask(TextTask, QuestionGen):
    pass
