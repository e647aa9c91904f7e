"""armlab as a user installs it: in a fresh environment, outside the checkout, with no Node."""

import functools
import itertools
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers.support import missing, program

CHECKOUT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted(path.name for path in (CHECKOUT / "notebooks").glob("*.ipynb"))
PYTHONS = {"this": sys.executable, "other": os.environ.get("ARMLAB_OTHER_PYTHON")}
# Each source, compiler and Python at least once, in three builds of the core.
INSTALLS = [
    ("wheel", "gcc", "this"),
    ("wheel", "gcc", "other"),
    ("sdist", "clang", "other"),
    ("git", "clang", "this"),
]
if os.environ.get("ARMLAB_EVERY_INSTALL"):
    INSTALLS = list(itertools.product(["wheel", "sdist", "git"], ["gcc", "clang"], PYTHONS))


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
    # Builds then name their sources as those in the checkout do, so a ccache can serve them all.
    scratch = str(tmp_path_factory.mktemp("builds"))
    environment |= {"TMPDIR": scratch, "CCACHE_BASEDIR": scratch, "SKBUILD_BUILD_DIR": "build/pip"}
    environment["SKBUILD_CMAKE_DEFINE"] = "ARMLAB_WERROR=ON"

    def run(*words, cwd, **variables):
        variables = environment | {"PATH": str(folder)} | variables
        done = subprocess.run(words, cwd=cwd, env=variables, capture_output=True, text=True)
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
def environment(tmp_path_factory, shell):
    """A fresh environment for each Python, shared because JupyterLab takes long to unpack."""

    @functools.cache
    def programs_of(python):
        home = tmp_path_factory.mktemp("environment")
        shell(python, "-m", "venv", "--without-pip", home, cwd=home)
        return home / "bin"

    return programs_of


@pytest.fixture(scope="module")
def package(tmp_path_factory, repository, shell):
    """What pip is given for a source. The wheel is built from the sdist."""

    @functools.cache
    def of(source, compiler):
        if source == "git":
            return f"git+{repository.as_uri()}"
        folder = tmp_path_factory.mktemp(source)
        only = ["--sdist"] if source == "sdist" else []
        build = (sys.executable, "-m", "build", *only, "--outdir", folder, repository)
        shell(*build, cwd=folder, CC=compiler)
        (built,) = folder.glob("armlab-*.tar.gz" if only else "armlab-*-abi3-*.whl")
        if source == "wheel":
            with zipfile.ZipFile(built) as archive:
                assert {"armlab/py.typed", "armlab/ui/static/armlab.js"} <= set(archive.namelist())
        return built

    return of


@pytest.mark.parametrize(("source", "compiler", "python"), INSTALLS)
def test_an_installed_armlab_halves_a_ppm_and_finds_its_notebooks(
    source, compiler, python, package, environment, shell, tmp_path
):
    program(compiler, compiler)
    if not PYTHONS[python]:
        missing("set ARMLAB_OTHER_PYTHON to a Python of another version")
    programs = environment(PYTHONS[python])
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    # The pinned versions have no wheels for a Python that came after them.
    pins = ["--constraint", CHECKOUT / "constraints.txt"] if python == "this" else []
    shell(*pip, "uninstall", "--yes", "armlab", cwd=tmp_path)
    install = (*pip, "install", "--no-compile", *pins, package(source, compiler))
    shell(*install, cwd=tmp_path, CC=compiler)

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
