import os
import subprocess

import pytest

import run


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """A project with an environment, in which pip's targets are recorded instead of installed."""
    (tmp_path / "pyproject.toml").write_text("first")
    for program in ("python", "pip"):
        (tmp_path / program).touch()
    for name, path in {"ROOT": tmp_path, "VENV": tmp_path, "PYTHON": tmp_path / "python"}.items():
        monkeypatch.setattr(run, name, path)
    targets = []
    monkeypatch.setattr(subprocess, "call", lambda command, cwd: targets.append(command[-1]))
    return targets


def test_the_project_is_installed_again_only_when_it_needs_more(tmp_path, installs):
    for extras in [(), (), ("test",), (), ("test",)]:
        run.install(*extras)
    assert installs == [".", ".[test]"]
    (tmp_path / "pyproject.toml").write_text("second")
    run.install()
    run.install("test")
    assert installs == [".", ".[test]"] * 2


def test_a_failed_install_is_not_remembered_as_done(tmp_path, installs, monkeypatch):
    monkeypatch.setattr(subprocess, "call", lambda command, cwd: 1)
    with pytest.raises(SystemExit, match="pip could not"):
        run.install()
    assert not list(tmp_path.glob("installed*"))


def test_arguments_pass_on_to_the_command_or_to_pytest(tmp_path, installs, monkeypatch):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(run, "become", lambda *arguments: commands.append(" ".join(arguments)))
    run.main(["sales.csv", "--no-browser"])
    run.main(["test", "-x"])
    assert commands == [
        "-P -m funcform sales.csv --no-browser",
        "-m pytest -n 2 --dist loadfile -x",
    ]
    assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
