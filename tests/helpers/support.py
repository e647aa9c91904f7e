"""What tests need from outside the repository, and what happens when it is missing."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import suites


def missing(reason):
    """Skips for a user. Fails in CI, which installs everything."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, package):
    if name != "cc":  # which built armlab
        suites.refuse_in_quick_suite(name, "platforms")
    return shutil.which(name) or missing(f"needs {name} (Debian package {package})")


def data_folder():
    """The public test data, which is not part of the repository."""
    if folder := os.environ.get("ARMLAB_TEST_DATA"):
        return Path(folder)
    pytest.skip("set ARMLAB_TEST_DATA to the folder of public test data")
