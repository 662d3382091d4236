"""Starts as other solvers, spreadsheets and people write them."""

import subprocess

import highspy
import pulp
import pytest
from typer import BadParameter

from app.commands.solution_files import read_start, write_solution

NAMES = ["tent", "stove", "lamp", "room #1", "x[1,2]"]
PLAN = "Maximize\n 5 tent + 4 stove + 3 lamp\nst\n 2 tent + 3 stove + lamp <= 3\nBinary\n tent stove lamp\nEnd\n"


def read(text, names=NAMES):
    return read_start(text.encode(), names, len(names), ())


@pytest.mark.parametrize(
    "text",
    [
        "tent 1\rstove -0\r'room #1' 1e0\rx[1,2] 1",
        "\ufeff  tent\t1.0 \r\n\r\nroom #1   1\r\nx[1,2]\xa01\r\ntent 1\r\n",
        "tent 1 # packed\n# lamp 1\nroom #1 1\nx[1,2]     1 \t(obj:-5)\n",
        'tent,1\n"stove","0"\nroom #1, 1\n"x[1,2]",1\n',
        "tent;1\nroom #1;1\nx[1,2];1\n",
        "tent = 1.0\nlamp=0\nroom #1 = 1.0\nx[1,2] = 1.0\n",
    ],
)
def test_each_form_of_line_gives_the_same_start(text, capsys):
    assert (read(text), capsys.readouterr().err) == ([1, 0, 0, 1, 1], "")


def test_the_files_of_highs_and_cbc_are_read(tmp_path):
    (model := tmp_path / "plan.lp").write_text(PLAN)
    highs = highspy.Highs()
    highs.readModel(str(model))
    highs.run()
    highs.writeSolution(str(tmp_path / "highs.sol"), 0)
    subprocess.run([pulp.PULP_CBC_CMD.pulp_cbc_path, model, "solve", "solution", tmp_path / "cbc.sol"], check=True)
    assert [read((tmp_path / name).read_text()) for name in ("highs.sol", "cbc.sol")] == [[1, 0, 1, 0, 0]] * 2


def test_any_name_is_read_back(tmp_path):
    names, x = ["#a", "=b", "c 1", "c", "", "d\n", "e,1", "e", "1"], [1, 1, 1, 0, 1, 1, 0, 1, 1]
    write_solution(tmp_path / "odd.sol", {"x": x, "names": names, "constants": {}, "objective": 0.0})
    assert read((tmp_path / "odd.sol").read_text(), names) == x


def test_lines_that_are_passed_over_are_told_of(capsys):
    assert read("tent 1\nLamp 1\ngone 1\n") == [1, 0, 0, 0, 0]
    assert "(2); line 2 has 'Lamp 1'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("tent 1\ntent 0", "line 2: 'tent' already has another value"), ("tent 1\nlamp", "line 2: the value must be")],
)
def test_a_start_that_is_ambiguous_is_refused(text, cause):
    with pytest.raises(BadParameter, match=cause):
        read(text)
