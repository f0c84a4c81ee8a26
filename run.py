"""Set funcform up in .venv and run it. Needs nothing but Python.

python run.py [FILE] [options]   open JupyterLab, as the funcform command does
python run.py test [options]     run the tests; the options go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
BLAS_THREADS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]


def install(*extras):
    """Install the project, unless it has been installed from this pyproject.toml already."""
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        print(f"Making {VENV}", flush=True)
        require([sys.executable, "-m", "venv", "--clear", VENV], "Python could not make .venv.")
    # The folder is part of it because an editable install points there.
    recipe = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    digest = hashlib.sha256(recipe).hexdigest()
    stamps = [VENV / f"installed-{part}" for part in ("funcform", *extras)]
    if all(stamp.exists() and stamp.read_text() == digest for stamp in stamps):
        return
    print("Installing funcform. The first time takes a few minutes.", flush=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    project = f".[{','.join(extras)}]" if extras else "."
    require([*pip, "--editable", project], "pip could not install funcform.")
    for stamp in stamps:
        stamp.write_text(digest)


def require(command, failure):
    if subprocess.call(command, cwd=ROOT):
        sys.exit(f"{failure} Mend the cause given above, and run this again.")


def become(*arguments):
    """Hand over to the environment's Python, so that Ctrl+C and the exit code are its own."""
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process, so this one waits and leaves Ctrl+C to the other.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments):
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"funcform needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("test")
        os.chdir(ROOT)
        os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
        become("-m", "pytest", "-n", "2", "--dist", "loadfile", *arguments[1:])
    else:
        install()
        # -P keeps a script in the user's folder from standing in for a library of the same name.
        become("-P", "-m", "funcform", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
