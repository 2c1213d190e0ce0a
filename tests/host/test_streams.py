"""What fairseq-interactive reads, and what fairseq-generate writes."""

import gc

import pytest

from fairseq_t2t import InputError
from fairseq_t2t.host.datasets import ItemDataset
from tests.toy import lines, shell

RECORDS = ['{"name": "Zoë", "eatType": "pub"}', "name[Quorrix], food[French]"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_interactive_input_as_people_save_it_reads_like_clean_input(demo, fairseq, tmp_path, encoding):
    expected = lines(fairseq(f"interactive {demo.args}", "\n".join(RECORDS)), "H")
    saved = "\r\n\r\n".join([*RECORDS, " "])
    (tmp_path / "in.txt").write_bytes(saved.encode(encoding))
    assert lines(fairseq(f"interactive {demo.args} --input {tmp_path}/in.txt"), "H") == expected
    assert lines(fairseq(f"interactive {demo.args} --buffer-size 9", f"\ufeff{saved}"), "H") == expected
    assert "Zoë" in expected[0]


def test_a_bad_interactive_line_is_named_by_its_number(demo, fairseq, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"name[A]\n\nname[Caf\xe9]\n")
    with pytest.raises(InputError, match=r"in\.txt, line 3: this is not UTF-8"):
        fairseq(f"interactive {demo.args} --input {tmp_path}/in.txt")
    line = f"python -m fairseq_cli.interactive {demo.args} --user-dir fairseq_t2t"
    done = shell(line, stdin="name[A]\n\nname[B\n", check=False)
    assert len(lines(done.stdout, "H")) == 1
    assert done.stderr.splitlines()[-1].startswith("error: standard input, line 3: the bracket")


def test_interactive_does_not_keep_earlier_lines(demo, fairseq, monkeypatch):
    held, collate = [], ItemDataset.collater

    def counting(self, samples):
        gc.collect()
        held.append(sum(type(thing) is ItemDataset for thing in gc.get_objects()))
        return collate(self, samples)

    monkeypatch.setattr(ItemDataset, "collater", counting)
    fairseq(f"interactive {demo.args} --beam 1", "name[A]\n" * 3)
    assert held == held[:1] * 3


def test_a_failed_run_leaves_the_earlier_results(demo, fairseq, tmp_path):
    line = f"generate {demo.args} --gen-subset new --results-path {tmp_path}"
    fairseq(line)
    earlier = (tmp_path / "generate-new.txt").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="not a model file"):
        fairseq(f"{line} --path {demo.data}/new.csv")
    assert len(lines(earlier, "H")) == 6
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [earlier]
