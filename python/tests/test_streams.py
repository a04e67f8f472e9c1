"""The choice of a GPU stream, with libraries that only note what they are asked."""

import pytest
from tilepool import _streams
from tilepool._arrays import Library


@pytest.fixture
def array_on(monkeypatch):
    """Makes an array of a new library, whose current stream is the one given."""

    def make(current, holds_memory=False):
        class Noting(Library):
            holds_memory_for_streams, handed_to = holds_memory, None

            def current_stream(self, array):
                return current

            def hand_to_stream(self, arrays, stream):
                self.handed_to = stream

        return type("Array", (), {"library": Noting()})()

    monkeypatch.setattr(_streams, "library_of", lambda kind: kind.library)
    return make


@pytest.mark.parametrize(
    ("current", "asked", "stream", "host_waits", "handed_to"),
    [
        ([7], None, 7, False, [None]),
        ([0], None, 0, False, [None]),
        ([7, 7], None, 7, False, [None, None]),
        ([None], None, 0, True, [0]),
        ([7, 0], None, 0, True, [0, None]),
        ([7, None], None, 0, True, [0, 0]),
        ([7, 9], 9, 9, False, [9, None]),
        ([7], 0, 0, False, [0]),
    ],
)
def test_the_host_waits_unless_the_stream_is_known(
    array_on, current, asked, stream, host_waits, handed_to
):
    arrays = [array_on(handle) for handle in current]
    assert _streams.prepare_stream([*arrays, None], (), asked) == (stream, host_waits)
    assert [array.library.handed_to for array in arrays] == handed_to


def test_temporary_memory_must_outlast_its_launch(array_on):
    for array, asked in ((array_on(7), 7), (array_on(None), None), (array_on(7, True), 9)):
        assert _streams.prepare_stream([array], [array], asked)[0] == (asked or 0)
    for array in (array_on(7), array_on(None)):
        with pytest.raises(TypeError, match="leave stream out"):
            _streams.prepare_stream([array], [array], 9)
