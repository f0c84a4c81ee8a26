import os

import nbformat
import pytest
from jupyterlab.labapp import LabApp

from funcform import cli


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Work in an empty folder, and record JupyterLab's arguments instead of starting it."""
    bundle = tmp_path / "bundle"
    bundle.mkdir()
    for name in ("02-cars.ipynb", "01-diamonds.ipynb"):
        (bundle / name).write_text(name)
    recorded = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(cli, "bundled_folder", lambda name: bundle)
    monkeypatch.setattr(LabApp, "launch_instance", recorded.append)
    monkeypatch.setattr("funcform.server.version", lambda name: "8.1.5")
    return recorded


def test_the_walk_throughs_are_copied_and_the_first_is_opened(tmp_path, launches):
    cli.main(["--port", "8899", "--no-browser"])
    folder = tmp_path / "funcform-notebooks"
    assert (folder / "02-cars.ipynb").read_text() == "02-cars.ipynb"
    (arguments,) = launches
    assert arguments[:2] == [
        f"--ServerApp.root_dir={folder}",
        "--LabApp.default_url=/lab/tree/01-diamonds.ipynb",
    ]
    assert arguments[-3:] == ["--port", "8899", "--no-browser"]
    assert not any("token" in argument or "password" in argument for argument in arguments)


def test_an_edited_notebook_is_not_overwritten(tmp_path, launches):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/01-diamonds.ipynb").write_text("edited")
    cli.main(["--dir", "mine"])
    assert (tmp_path / "mine/01-diamonds.ipynb").read_text() == "edited"
    assert (tmp_path / "mine/02-cars.ipynb").exists()


def opened(launches):
    return [arguments[1].rsplit("/", 1)[1] for arguments in launches]


def run_notebook(path, monkeypatch):
    scope = {}
    with monkeypatch.context() as patch:
        patch.chdir(path.parent)
        for cell in nbformat.read(path, as_version=4).cells[1:]:
            exec(cell.source, scope)
    return scope


def test_a_second_run_opens_the_same_notebook_and_work_even_after_a_move(
    tmp_path, launches, monkeypatch, six
):
    (first := tmp_path / "first").mkdir()
    monkeypatch.chdir(first)
    six.to_csv("sales.csv", index=False)
    cli.main(["sales.csv"])
    run_notebook(first / "funcform-notebooks/sales.ipynb", monkeypatch)["workbench"].add("x")
    monkeypatch.chdir(moved := first.rename(tmp_path / "moved"))
    cli.main(["--port", "8899", str(moved / "sales.csv")])
    assert opened(launches) == ["sales.ipynb", "sales.ipynb"]
    assert launches[1][-2:] == ["--port", "8899"]
    scope = run_notebook(moved / "funcform-notebooks/sales.ipynb", monkeypatch)
    assert scope["workbench"].formula == "y ~ x"


def test_options_are_remembered_and_other_ones_get_another_notebook(tmp_path, launches):
    for path in (tmp_path / "sales.csv", tmp_path / "bundle/sales.csv"):
        path.write_text("day,y\n01/02/2024,2")
    for flags in (["--dayfirst"], [], ["--no-dayfirst"], ["--dayfirst"]):
        cli.main(["sales.csv", *flags])
    cli.main(["bundle/sales.csv", "--dayfirst"])
    assert opened(launches) == [f"sales{n}.ipynb" for n in ("", "", "-2", "", "-3")]


def test_a_notebook_from_the_first_release_is_found_beside_a_broken_one(tmp_path, launches):
    (tmp_path / "sales.csv").write_text("x,y\n1,2")
    source = f"%time 1\nimport funcform as ff\ndf = ff.read_table({str(tmp_path / 'sales.csv')!r})"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbformat.write(notebook, tmp_path / "renamed.ipynb")
    (tmp_path / "broken.ipynb").write_text("{")
    cli.main(["sales.csv", "--dir", "."])
    assert opened(launches) == ["renamed.ipynb"]


def test_the_notebook_reads_an_oddly_named_file_with_the_options_given(
    tmp_path, launches, monkeypatch
):
    name = "Zoë's $x$ {1} #2).csv"
    (tmp_path / name).write_text("é\tday\n1,200\t01/02/2024\nlost\t\n", encoding="cp1252")
    flags = ["--encoding", "cp1252", "--sep", r"\t", "--decimal", ",", "--dayfirst"]
    cli.main([name, *flags, "--missing", "lost"])
    path = tmp_path / "funcform-notebooks/Zoë-s-x-1-2.ipynb"
    nbformat.validate(nbformat.read(path, as_version=4))
    scope = run_notebook(path, monkeypatch)
    assert (scope["df"]["é"][0], scope["df"].day[0].month) == (1.2, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"x,y\n\xe9,1", "--encoding='cp1252'"),
        (b"x;y\n1.200;1", "--decimal=','"),
        (b"x,y\n01/02/2024,1", "--no-dayfirst"),
    ],
)
def test_an_unreadable_file_gets_one_line_and_nothing_starts(tmp_path, launches, content, cause):
    if content is not None:
        (tmp_path / "sales.csv").write_bytes(content)
    with pytest.raises(SystemExit, match=cause) as stop:
        cli.main(["sales.csv"])
    assert "\n" not in stop.value.code
    assert not launches
    assert not (tmp_path / "funcform-notebooks").exists()


def test_a_doubt_is_printed_and_the_notebook_still_opens(tmp_path, launches, capsys):
    (tmp_path / "sales.csv").write_text("x\n1\n2\nlost")
    cli.main(["sales.csv"])
    assert "--missing='lost'" in capsys.readouterr().err
    assert len(launches) == 1


def test_a_folder_that_cannot_be_made_is_named(tmp_path, launches):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match=r"'taken'.*--dir"):
        cli.main(["--dir", "taken"])


def test_jupyterlab_is_not_started_on_an_ipywidgets_that_it_cannot_show(launches, monkeypatch):
    monkeypatch.setattr("funcform.server.version", lambda name: "7.7.1")
    with pytest.raises(SystemExit, match="ipywidgets>=8"):
        cli.main([])
    assert not launches
