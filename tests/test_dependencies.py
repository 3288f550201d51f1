"""setup.cfg declares what the source imports, and requirements.lock pins what it declares."""

import ast
import configparser
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
LOADED_BY_NAME = {"psycopg"}  # SQLAlchemy imports the driver that the database's address names.


def requirements(text):
    lines = (line.strip() for line in text.splitlines())
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def imported_packages():
    for folder in ("ciphe", "adapters", "service"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module.partition(".")[0]


def test_the_declared_dependencies_are_those_that_the_source_imports():
    outside = set(imported_packages()) - sys.stdlib_module_names - {"ciphe"}
    distributions = packages_distributions()
    imported = {canonicalize_name(name) for package in outside for name in distributions[package]}
    declared = {canonicalize_name(each.name) for each in requirements(SETUP["options"]["install_requires"])}
    assert declared == imported | LOADED_BY_NAME


def test_the_lock_pins_an_allowed_version_of_everything_declared():
    pins = requirements((ROOT / "requirements.lock").read_text())
    locked = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in pins}
    declared = SETUP["options"]["install_requires"] + "\n" + SETUP["options.extras_require"]["dev"]
    for each in requirements(declared):
        assert locked[canonicalize_name(each.name)] in each.specifier, each
