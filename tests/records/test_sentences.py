import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.records import sentences
from fairseq_t2t.records.sentences import sentence_spans

PASSAGES = [  # Model-written, with a bar at the end of each sentence but the last.
    "Msgr. Varnok climbed Mt. Kenya with Bo et al. in 1987.|She was 12.|Nobody knew.|See Quorrix v. The Crown.",
    "He gave it to the Museum of Art.|Visitors love it.|See Art. 5 and no. 7 on Elm St.|They are free.",
    "Ilse Varnok wurde am 3. Oktober 1950 in Bonn geboren.|Sie leitete das Werk bzw. Teile davon.|Es wuchs.",
    "Die Firma hat 4 Mio. Euro, vgl. Nr. 7 im Bericht.|Sie baut z. B. Pumpen, Rohre usw.|Der Chef ist 65.|Er bleibt.",
    "Im 19. Jahrhundert kam Prof. Lund mit ca. 40 Leuten.|Er sagte: „Wir bleiben.“|Danach wurde gebaut.",
    "MM. Varnok et Lund ont fondé la ville en 52 av. J.-C.|Elle compte env. 300 maisons.|Voir le chap. 4 du guide.",
    "Il habite au 12.|Personne ne le sait.|Le musée est au 4, boul. Voltaire, tél. 01 23.|Venez tôt !|On ferme à midi.",
    "La Sra. Ruiz y el Dr. Lund viven en la Av. Mayor.|Miran el mar.|Nadie sale.|¿Lo sabe Ud. Pérez?|Vea la pág. 12.",
    "El Gral. Lund llegó a EE.UU. en 1950 con la Srta. Ruiz.|Trajo libros, mapas, etc.|Su casa sigue en pie.",
    "Проф. Лунд живёт на ул. Мира.|А. С. Варнок родился в г. Туле в 1950 г.|Он получил 5 тыс. 300 руб.|Это много.",
    "Завод стоит в пос. Лесной, см. стр. 12.|Там работает проф. Иванова.|Сколько ей лет?|Никто не знает.",
    "Il dott. Lund e l'Avv. Rossi sono di Roma.|La sede è nel centro.",
    "Firma jest w Krakowie przy ul. Długiej.|Kieruje nią prof. Nowak.",
    "雨が降った。|彼は帰った。",
]


@pytest.mark.parametrize("passage", PASSAGES)
def test_each_language_keeps_its_own_abbreviations(passage):
    text = passage.replace("|", " ")
    assert [text[start:end] for start, end in sentence_spans(text)] == passage.split("|")


@given(st.text('aB1 .?"\n[]é。', max_size=30))
def test_sentences_hold_all_but_the_white_space_between_them(text):
    found = [text[start:end] for start, end in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_the_lists_are_those_that_sacremoses_publishes():
    from sacremoses import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    for language in set(lists.available_langs.values()):
        for line in lists.words(language):
            assert (language, "#NUMERIC_ONLY#" in line) in sentences._lists()[line.split()[0]], line


def test_splitting_imports_no_sacremoses_and_finishing_leaves_the_environment():
    program = (
        "import os, sys; from fairseq_t2t.records import sentences; before = dict(os.environ);"
        "print(len([*sentences.sentence_spans('Dr. Bo left. Al too.')]), 'sacremoses' in sys.modules);"
        "from fairseq_t2t.decoding import finishing; print(finishing.finished('bo .'), os.environ == before)"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["2", "False", "bo.", "True"]
