import contextlib
import errno
import os
import stat
import zlib

import infostream as ist
import pytest
from stored_cases import STORED, STREAMS
from stream_cases import CASES, rows

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and pipes")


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


@posix_only
@pytest.mark.parametrize("exists", [True, False], ids=["existing", "dangling"])
def test_saving_through_links_replaces_the_file_that_they_name(tmp_path, snapshot, exists):
    real, link, outer = tmp_path / "volume" / "a.ist", tmp_path / "link", tmp_path / "outer"
    real.parent.mkdir()
    link.symlink_to("volume/a.ist")
    outer.symlink_to(link)
    if exists:
        real.touch(0o600)

    ist.from_bytes(snapshot).save(outer)
    assert [link.is_symlink(), outer.is_symlink()] == [True, True]
    assert real.read_bytes() == snapshot
    assert not real.stat().st_mode & (0o177 if exists else 0o111)


@posix_only
def test_saving_replaces_neither_a_loop_of_links_nor_a_pipe(tmp_path):
    loop, pipe = tmp_path / "loop", tmp_path / "pipe"
    loop.symlink_to(loop)
    os.mkfifo(pipe)
    with pytest.raises(OSError, match="symbolic links"):
        ist.Entropy().save(loop)
    with pytest.raises(OSError, match=r"not a regular file.*pipe"):
        ist.Entropy().save(pipe)
    assert loop.is_symlink()
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_a_failed_save_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / ".taken.backup").touch()
    with pytest.raises((IsADirectoryError, PermissionError)):
        ist.Entropy().save(tmp_path / "taken")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".taken.backup", "taken"]


@pytest.mark.parametrize("call", [ist.load, ist.Entropy().save], ids=["load", "save"])
def test_a_file_error_has_its_number_and_file_name(tmp_path, call):
    path = tmp_path / "nowhere" / "a.ist"
    with pytest.raises(FileNotFoundError) as caught:
        call(path)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(path))
    assert "os error" not in str(caught.value)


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
    with pytest.raises(ist.SnapshotError, match=r"version 3.*upgrade"):
        ist.from_bytes(sealed(snapshot[:8] + b"\x03" + snapshot[9:-4]))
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


@pytest.mark.parametrize("name", [name for name in STREAMS if (STORED / f"{name}-1.bin").exists()])
def test_fuzzed_payloads_of_format_1_are_refused_or_usable(rng, name):
    body = (STORED / f"{name}-1.bin").read_bytes()[:-4]
    refused = 0
    for _ in range(60):
        fuzzed = bytearray(body)
        place = rng.integers(19, min(len(body), rng.choice([100, len(body)])))
        fuzzed[place] = rng.choice([0, 1, 2, 0x7F, 0xF0, 0xFF])
        try:
            stream = ist.from_bytes(sealed(bytes(fuzzed)))
        except ist.SnapshotError:
            refused += 1
            continue
        assert ist.from_bytes(stream.to_bytes()).seen == stream.seen
        stream.estimate()
    assert 0 < refused < 60
