"""A segment is written a chunk and a batch at a time. What is found must not depend on where they end."""

import random

import pytest
from deja_host.store import postings, segment, sieve
from stores import segments


@pytest.mark.parametrize("piecemeal", [False, True])
def test_each_word_is_found_in_just_its_sessions(home, monkeypatch, piecemeal):
    if piecemeal:
        monkeypatch.setattr(segment, "CHUNK_BYTES", 5000)
        monkeypatch.setattr(postings, "_BATCH_BYTES", 1000)
        monkeypatch.setattr(sieve, "_BATCH_TEXT_BYTES", 1000)
    # The sieve's blocks have 32 spans.
    sessions = [
        home.session(f"turn{n} group{n % 11}").run("make", f"built part{n} of kind{n % 11}")
        for n in range(70)
    ]
    sessions[40].edit("a.py", "part0 is old", "new").title("a titled one")
    for n in (0, 31, 32, 69):
        assert home.found(f"turn{n}") == [sessions[n].id]
        assert home.found("--role", "tool-output", f"part{n}") == [sessions[n].id]
    every_eleventh = {session.id for session in sessions[9::11]}
    assert set(home.found("group9")) == set(home.found("--role", "tool-output", "kind9")) == every_eleventh
    assert home.found("--role", "edit", "part0") == home.found("titled") == [sessions[40].id]
    assert len(segments(home)) == 1


def test_a_segment_without_a_word_is_stored(home):
    session = home.session("the").run("?", "... the ...")
    assert home.texts(session, "tool-output") == ["... the ..."]


def test_output_with_very_many_distinct_terms_fits_the_memory_of_a_build(home):
    characters = [chr(0x4E00 + n) for n in range(1000)]
    choices = random.Random(1).choices
    session = home.session("translate")
    for _ in range(300):
        session.run("cat", "".join(choices(characters, k=5000)))
    session.run("cat", "needle")
    assert session.path.stat().st_size > 8 << 20
    assert home.found("--role", "tool-output", "needle") == [session.id]
