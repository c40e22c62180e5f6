import contextlib
import zlib

import infostream as ist
import pytest
from stream_cases import CASES, rows


def sealed(body):
    """A snapshot with this header and payload, and the length and checksum that match them."""
    body = body[:11] + (len(body) - 19).to_bytes(8, "little") + body[19:]
    return body + zlib.crc32(body).to_bytes(4, "little")


@pytest.fixture
def snapshot():
    return CASES["information, default"].fed(rows(0, 100)).to_bytes()


def test_save_and_load(tmp_path, snapshot):
    stream = ist.from_bytes(bytearray(snapshot))
    stream.save(tmp_path / "a.ist")
    stream.save(str(tmp_path / "a.ist"))
    assert [path.name for path in tmp_path.iterdir()] == ["a.ist"]
    loaded = ist.load(tmp_path / "a.ist")
    assert (type(loaded), loaded.to_bytes()) == (ist.MutualInformation, snapshot)
    with pytest.raises(FileNotFoundError):
        stream.save(tmp_path / "nowhere" / "a.ist")
    with pytest.raises(FileNotFoundError):
        ist.load(tmp_path / "b.ist")


def test_every_truncation_and_every_altered_byte_is_refused(snapshot):
    for place in range(len(snapshot)):
        altered = snapshot[:place] + bytes([snapshot[place] ^ 0x10]) + snapshot[place + 1 :]
        for damaged in snapshot[:place], altered:
            with pytest.raises(ist.SnapshotError):
                ist.from_bytes(damaged)


def test_messages_name_the_cause(tmp_path, snapshot):
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(2**36)
    with pytest.raises(ist.SnapshotError, match="not an infostream snapshot"):
        ist.load(tmp_path / "huge")
    with pytest.raises(ist.SnapshotError, match=r"version 2.*upgrade"):
        ist.from_bytes(sealed(snapshot[:8] + b"\x02" + snapshot[9:-4]))
    with pytest.raises(ist.SnapshotError, match="truncated"):
        ist.from_bytes(snapshot[:-9])


FUZZED = [name for name in CASES if "divergence" not in name and "Kernel" not in name]


@pytest.mark.parametrize("name", [*FUZZED, "divergence"])
def test_fuzzed_payloads_are_refused_or_usable(rng, name):
    case = CASES.get(name) or type(CASES[FUZZED[0]])(
        ist.Divergence, None, {"sample": 0}, {"reference": rows(1, 40)[:, 0]}
    )
    body = case.fed(rows(0, 90), window=80).to_bytes()[:-4]
    refused = 0
    for _ in range(150):
        fuzzed = bytearray(body)
        # The options come first and the plan last; the rows between are plain floats.
        place = rng.choice(
            [rng.integers(19, 90), len(body) - rng.integers(1, 500), rng.integers(19, len(body))]
        )
        fuzzed[place : place + rng.integers(0, 3)] = (
            rng.choice([0, 1, 2, 0x7F, 0xF0, 0xFF], rng.choice([1, 1, 2, 9])).astype("u1").tobytes()
        )
        try:
            stream = ist.from_bytes(sealed(bytes(fuzzed)))
        except ist.SnapshotError:
            refused += 1
            continue
        stream.estimate()
        if type(stream) is case.kind:
            with contextlib.suppress(ist.InputError):
                stream.trace(**case.data(rows(1, 50)), every=5)
    assert 30 < refused < 150
