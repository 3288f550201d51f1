import base64

import pytest

from ciphe.adapters.mapping.key import PREFIX, PageKey
from ciphe.adapters.mapping.layout import lay_out
from ciphe.errors import InputError
from tests.adapters.mapping.study import study


def test_a_key_comes_back_whole_and_is_refused_without_its_checksum():
    key = lay_out(*study())[0][0].key
    packed = base64.urlsafe_b64decode(key.encode().removeprefix(PREFIX) + "==")

    assert PageKey.decode(key.encode()) == key
    with pytest.raises(InputError, match="changed"):
        PageKey.decode(PREFIX + base64.urlsafe_b64encode(packed[:-4]).decode())
