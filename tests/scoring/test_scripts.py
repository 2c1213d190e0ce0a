"""Scores in scripts other than Latin."""

import pytest
import sacrebleu

from fairseq_t2t.scoring import score
from fairseq_t2t.training.validation import bleu_counts, bleu_score

# A text, and the same with its last word changed.
TEXTS = {
    "Russian": ("Кафе Зора стоит у самой реки.", "Кафе Зора стоит у самой дороги."),
    "Hindi": ("ज़ोरा कैफ़े नदी के पास है।", "ज़ोरा कैफ़े नदी के पास था।"),
    "Arabic": ("يقع مقهى زورا قرب النهر.", "يقع مقهى زورا قرب الطريق."),
    "Chinese": ("Zora咖啡馆在河边。", "Zora咖啡馆在河上。"),
    "Japanese": ("ゾラは川の近くにあります。", "ゾラは川の近くにありました。"),
    "Thai": ("ร้านโซราอยู่ริมแม่น้ำ", "ร้านโซราอยู่ริมถนน"),
    "Korean": ("조라 카페는 큰 강 옆에 있다.", "조라 카페는 큰 강 옆에 없다."),
}
COUNTED = {"e2e": ("bleu", "rouge_l"), "wikibio": ("bleu", "rouge_4"), "squad": ("bleu_1", "bleu", "rouge_l")}


def scores(reference, text):
    found = [bleu_score(bleu_counts([text], [[reference]])).score]
    for protocol, names in COUNTED.items():
        found += map(score([reference], [text], protocol=protocol, meteor=False).scores.get, names)
    return found


@pytest.mark.parametrize("language", TEXTS)
def test_a_perfect_text_scores_100_and_a_near_one_scores_part(language):
    reference, near = TEXTS[language]
    assert scores(reference, reference) == pytest.approx([100] * 8)
    assert all(40 < value < 100 for value in scores(reference, near))


def test_a_perfect_text_of_under_four_words_scores_100():
    assert scores("Зора закрыта", "Зора закрыта") == pytest.approx([100] * 8)


def test_chinese_bleu_is_sacrebleus():
    reference, near = TEXTS["Chinese"]
    assert scores(reference, near)[:2] == pytest.approx(
        [sacrebleu.corpus_bleu([near], [[reference]], tokenize="zh").score] * 2
    )


def test_english_that_quotes_a_foreign_name_keeps_the_published_tokens():
    references = ["Zoë Foulé (李娜) is a tennis player."] * 60 + ["It is ร้านโซราอยู่ริม."]
    assert "other-script" not in score(references, references, protocol="wikibio").signature
    assert "other-script:1|" in score(references[-2:], references[-2:], protocol="wikibio").signature
