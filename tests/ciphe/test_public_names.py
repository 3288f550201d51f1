import pkgutil
import subprocess
import sys

import pytest

import ciphe


def test_every_public_name_is_callable_and_hides_no_module():
    assert all(callable(getattr(ciphe, name)) for name in dir(ciphe))
    assert not set(ciphe.__all__) & {module.name for module in pkgutil.iter_modules(ciphe.__path__)}


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'scroe'"):
        _ = ciphe.scroe


def test_importing_the_package_loads_none_of_its_modules():
    script = (
        "import sys, ciphe; print([name for name in sys.modules if name.startswith(('ciphe.', 'numpy'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
