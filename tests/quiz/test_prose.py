"""Documents as people save them."""

import textwrap

import pytest

from fairseq_t2t import InputError
from fairseq_t2t.records.documents import lack_answers, read_passages
from fairseq_t2t.records.schemas import QuestionSchema

FIRST = (
    "The Tay Bridge opened in 1878, and it carried trains to Dundee for nineteen months. Thomas Bouch designed the "
    "bridge, and Queen Victoria knighted him for his well-known work."
)
SECOND = (
    "A storm destroyed the bridge’s high girders in December 1879, while a train from Edinburgh was crossing the "
    "river. An inquiry found that the design had made no allowance for wind."
)
MARKDOWN = f"""---
title: The bridge is here.
---
# The bridge fell. It was rebuilt

{FIRST.replace("Thomas Bouch", "**Thomas Bouch**").replace("Dundee", "[Dundee](http://example.org/a_b)")}[^1]

```
This is code in a fence.
```

    This is indented code.

| The year is here. | Event |
|---|---|
| The bridge opened in 1878. | Yes |

<!-- This is a comment.

It goes on. -->
<div class="note">
![A picture shows the bridge.](bridge.png){{: #figure}}
</div>

- {SECOND.replace("wind", "`wind`").replace("’", "&rsquo;")}
"""


def wrapped(text, **options):
    return textwrap.fill(text, 60, **options)


def passages(tmp_path, name, text, encoding="utf-8", named="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    is_quiz, rows = lack_answers(QuestionSchema(encoding=named).rows(tmp_path / name, prose=True))
    assert is_quiz
    return list(read_passages(rows))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"{FIRST}\n\n{SECOND}"),
        ("a.txt", f"The Tay Bridge\n{FIRST}\nThe storm\n{SECOND}\n"),
        ("a.txt", f"CHAPTER I\n{wrapped(FIRST)}\n\n\f{wrapped(SECOND)}".replace("\n", "\r\n")),
        ("a.txt", f"{wrapped(FIRST, initial_indent='    ')}\n\n\t{SECOND}"),
        ("a.txt", f"{FIRST}\n\n{SECOND}".replace("bridge,", "bri-\ndge,").replace("well-", "well-\n")),
        ("a.txt", f"• {FIRST}[12]\n• {SECOND}"),
        ("a.md", MARKDOWN),
        ("a.html", f"<title>It fell.</title><script>a < b</script><h1>It fell.</h1><p>{FIRST}<p>{wrapped(SECOND)}"),
        ("a.csv", f'Context,answer\n"{FIRST}",\n"{SECOND}", \n'),
        ("a.txt", f"id\tcontext\n1\t{FIRST}\n2\t{SECOND}\n"),
        ("a.txt", f'{{"context": "{FIRST}"}}\n{{"context": "{SECOND}"}}\n'),
    ],
)
def test_each_layout_gives_the_same_paragraphs(tmp_path, name, text):
    assert [passage.text for passage in passages(tmp_path, name, text)] == [FIRST, SECOND]


@pytest.mark.parametrize(("encoding", "named"), [("utf-8-sig", "utf-8"), ("utf-16", "utf-8"), ("cp1252", "cp1252")])
def test_windows_encodings(tmp_path, encoding, named):
    assert passages(tmp_path, "a.txt", SECOND, encoding, named)[0].text == SECOND


def test_bold_terms_are_kept_and_signs_stay_text(tmp_path):
    assert passages(tmp_path, "a.md", MARKDOWN)[0].emphasised == ("Thomas Bouch",)
    assert passages(tmp_path, "a.md", "It weighs 10<sup>6</sup> kg.")[0].text == "It weighs 10^6 kg."
    assert passages(tmp_path, "a.md", f"<span>The Tay</span>{FIRST}")[0].text == FIRST
    text = "The <title> tag, in context, names a page, and 2 * 3 * 4 is 24."
    assert passages(tmp_path, "a.txt", text)[0].text == text


def test_the_choices_of_an_exercise_are_not_taken_for_facts(tmp_path):
    text = "Which of these is true?\n\n1. The Tay is in Wales.\n2. The Tay is in Scotland.\n\nThe Tay is a river."
    assert [own.text for own in passages(tmp_path, "a.md", text)] == ["Which of these is true?", "The Tay is a river."]


def test_a_long_paragraph_gives_short_contexts_that_hold_every_sentence(tmp_path):
    (passage,) = passages(tmp_path, "a.txt", f"{FIRST} {SECOND} " * 50)
    found = list(passage.sentences())
    assert len(found) == 200
    assert all(start <= left < right <= end <= start + 1500 for (start, end), (left, right) in found)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pdf", "%PDF", "save the document as plain text"),
        ("a.md", "# Only a heading", "has no paragraph"),
        ("a.csv", f'id,passage\n1,"{FIRST}"\n', 'no "context" column'),
    ],
)
def test_what_is_no_document_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        passages(tmp_path, name, text)
