import hashlib
from contextlib import closing

import pytest

from safetyspec.api.hashes import Hashes
from safetyspec.core.results import Input


@pytest.fixture
def hashes():
    with closing(Hashes()) as hashes:
        yield hashes


@pytest.mark.parametrize("content", [b"abc", b"abc" * 800_000], ids=["small", "hashed in a thread"])
def test_a_file_is_hashed_as_it_is_now(tmp_path, hashes, content):
    (file := tmp_path / "file").write_bytes(content)
    hashes.start(read := Input.of(file))
    assert hashes.added(read).sha256 == hashlib.sha256(content).hexdigest()
    file.write_bytes(content + b"d")
    assert hashes.added(read).sha256 == hashlib.sha256(content + b"d").hexdigest()
    file.unlink()
    assert hashes.added(read).sha256 is None
