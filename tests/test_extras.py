import pytest

from hyperbayes.extras import require


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(ModuleNotFoundError, match=r'no_such_module.*pip install "\.\[torch\]"'):
        require("no_such_module", extra="torch")
