"""armlab as a user installs it: in a fresh environment, outside the checkout, with no Node."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import missing, program

CHECKOUT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted(path.name for path in (CHECKOUT / "notebooks").glob("*.ipynb"))


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a command with every program on PATH but Node's and this environment's."""
    folder = tmp_path_factory.mktemp("programs")
    for entry in map(Path, os.get_exec_path()):
        if entry.is_dir() and entry != Path(sys.prefix, "bin"):
            for path in entry.iterdir():
                link = folder / path.name
                if path.name not in ("node", "nodejs", "npm", "npx") and not link.is_symlink():
                    link.symlink_to(path)
    assert not shutil.which("node", path=folder)
    environment = {
        key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")
    }

    def run(*words, cwd):
        done = subprocess.run(
            words, cwd=cwd, env=environment | {"PATH": str(folder)}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def repository(tmp_path_factory, shell):
    """The checkout's files as they are now, committed to a repository of their own."""
    git = program("git", "git")
    if not (CHECKOUT / ".git").exists():
        missing("needs a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listed = shell(
        git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Snapshot"]):
        shell(git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def pip(tmp_path_factory, shell):
    """One fresh environment serves both installs, because JupyterLab takes long to unpack."""
    home = tmp_path_factory.mktemp("environment")
    shell(sys.executable, "-m", "venv", "--without-pip", home, cwd=home)

    def run(*words):
        shell(sys.executable, "-m", "pip", "--python", home / "bin" / "python", *words, cwd=home)
        return home / "bin"

    return run


def built_wheel(repository, shell, folder):
    shell(sys.executable, "-m", "build", "--outdir", folder, repository, cwd=folder)
    (wheel,) = folder.glob("armlab-*-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"armlab/py.typed", "armlab/ui/static/armlab.js"} <= set(archive.namelist())
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_armlab_halves_a_ppm_and_finds_its_notebooks(
    source, repository, shell, pip, tmp_path
):
    package = (
        built_wheel(repository, shell, tmp_path)
        if source == "wheel"
        else f"git+{repository.as_uri()}"
    )
    pip("uninstall", "--yes", "armlab")
    programs = pip("install", "--no-compile", "-c", CHECKOUT / "constraints.txt", package)

    draw = (
        "import armlab as al; g = al.Graph(); x = g.input('image', (8, 8, 3));"
        "g.output('small', al.ops.scale(x, factor=0.5)); g.save('halve.json'); print(al.__file__)"
    )
    imported = Path(shell(programs / "python", "-c", draw, cwd=tmp_path).strip())
    assert imported.is_relative_to(programs.parent)
    row = bytes([0, 10, 20, 2, 12, 22, 100, 110, 120, 200, 210, 220])
    (tmp_path / "photo.ppm").write_bytes(b"P6\n4 2\n255\n" + 2 * row)
    shell(programs / "armlab", "run", "halve.json", "photo.ppm", "-o", "small.ppm", cwd=tmp_path)
    halved = b"P6\n2 1\n255\n" + bytes([1, 11, 21, 150, 160, 170])
    assert (tmp_path / "small.ppm").read_bytes() == halved

    # JupyterLab starts, prints its settings and exits.
    assert "armlab-notebooks" in shell(programs / "armlab", "--", "--show-config", cwd=tmp_path)
    copies = sorted(path.name for path in (tmp_path / "armlab-notebooks").glob("*.ipynb"))
    assert copies == NOTEBOOKS
    assert NOTEBOOKS
