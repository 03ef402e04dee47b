import sys

import numpy as np
import pytest

from jettopics.reconstruction import read_info
from jettopics.scripts.cli import main


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    """Runs the command in this process, and gives its exit code or message, and its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["jettopics", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run nothing.toml", "nothing.toml: no such study file"),
        ("run --set analysis.smear=11", "analysis.smear: unknown key; did you mean smearing"),
        ("init fast", "fast: not one of the presets"),
        ("generate --process dijet --out x.root", "either a number of jets or a number of events"),
        ("generate --process dijet --jets 5 --out x.txt", "x.txt: the name must end in .root"),
        ("generate --process dijet --jets 5 --out x.root --pythia Tune:p=1", "'Tune:p=1'"),
        ("generate --process dijet --jets 5 --out x.root --set medium.t0=1", "medium: unknown key"),
        ("generate --process dijet --jets 5 --out x.root --pt 100 80", "100 is not below 80"),
        ("generate --process dijet --jets 5 --out x.root --pt 30 50", "set generator.pthat_min"),
        ("reconstruct gone.hepmc --process dijet --out x.root", "gone.hepmc: No such file"),
        ("analyze gone.root b.root --out x", "gone.root: No such file"),
        ("analyze a b --out x --estimator best", "estimator.estimator: input should be"),
    ],
)
def test_a_failure_is_one_message(command, tmp_path, line, message):
    code, _ = command(line)
    assert code.startswith("error: ")
    assert message in code
    assert "\n" not in code
    assert not list(tmp_path.iterdir())


def test_generate_passes_its_settings_on_and_guards_the_file(command):
    line = "generate --process Dijet --system PbPb --events 20 --workers 1 --out x.root --pt 90 inf --set medium.t0="
    code, output = command(line + "0.8")
    assert (code, "cut flow" in output) == (0, True)
    info = read_info("x.root")
    assert (info.events, info.settings.pt[0], info.source["medium"]["t0"]) == (20, 90, 0.8)
    assert "medium.t0: 0.8 against 0.9" in command(line + "0.9")[0]


def test_analyze_prints_the_answer_with_names_as_text_or_exits_with_the_refusal(
    command, toy_file, no_figures
):
    for seed, share in enumerate([0.85, 0.35, 0.35]):
        toy_file(f"{seed}.root", seed, 3000, share)
    code, output = command("analyze 1.root 0.root --out x --estimator anchor-bin --system [bold]pp")
    assert code == 0
    assert "[bold]pp" in output
    assert "swapped: 0.root is the quark-rich one" in output
    assert (
        "1.root and 2.root: the samples cannot be told apart" in command("analyze 1.root 2.root --out y")[0]
    )


def test_a_bug_of_ours_is_not_blamed_on_the_user(command, toy_file, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.running.fit", lambda *_, **__: np.ones(2) + np.ones(3))
    toy_file("a.root", 1, 100, 0.8)
    toy_file("b.root", 2, 100, 0.3)
    with pytest.raises(ValueError, match="broadcast"):
        command("analyze a.root b.root --out x")
