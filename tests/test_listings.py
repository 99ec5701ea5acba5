"""What the resident remembers of a large place is what listing it again would find, watched or not."""

import os
import random
import shutil
import time

import pytest
from deja_hookspecs import Location, Source, walk
from deja_host.discover.sources import Lister
from deja_host.resident import listing, listings
from deja_host.resident.listings import Listings


class Place:
    def __init__(self, folder):
        self.root, self.outside, self.listed = folder / "history", folder / "outside", 0
        self.outside.mkdir()
        for number in range(30):
            self.append(self.root / f"project{number % 3}/{number}.jsonl")

    def append(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write("a turn\n")
        return path

    def seen_by(self, lister):
        def sources():
            self.listed += 1
            yield from (Source(path, (path.with_suffix(".title"),)) for path in walk(self.root, ".jsonl"))

        return lister.sources("some", Location(self.root, sources()))

    def settled(self, lister):
        """A listing made just after a folder has changed is not trusted."""
        time.sleep(0.03)
        self.seen_by(lister)
        return self.seen_by(lister)


@pytest.fixture(params=["watched", "polled"])
def place(request, tmp_path, monkeypatch):
    def refuse():
        raise OSError

    if request.param == "polled":
        monkeypatch.setattr(listing, "Watch", refuse)
    return Place(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_of_change_is_seen_at_once(place, seed):
    rng, remembering = random.Random(seed), Listings()
    linked = place.append(place.outside / "linked.jsonl")
    (place.root / "link.jsonl").symlink_to(linked)
    os.link(twin := place.append(place.outside / "twin.jsonl"), place.root / "twin.jsonl")
    (place.root / "folder").symlink_to(place.append(place.outside / "a/b/deep.jsonl").parent)
    (place.root / "loop").symlink_to(place.root)
    (place.root / "alias").symlink_to(place.root / "project1")
    (place.root / "dangling.jsonl").symlink_to(place.outside / "later.jsonl")

    def some():
        return rng.choice(sorted(place.root.glob("project*/*.jsonl")))

    def replace_folder(folder, file):
        folder.rename(place.outside / f"old{rng.random()}")
        place.append(folder / file)

    steps = [
        lambda: place.append(some()),
        lambda: place.append(place.root / "project1/1.jsonl"),
        lambda: place.append(some().with_suffix(".title")),
        lambda: place.append(place.root / "new/deeper/first.jsonl"),
        lambda: some().unlink(),
        lambda: some().write_text(""),
        lambda: place.append(place.outside / "draft").replace(some()),
        lambda: place.append(linked),
        lambda: place.append(twin),
        lambda: place.append(place.outside / "later.jsonl"),
        lambda: place.append(place.outside / "a/b/deep.jsonl"),
        lambda: replace_folder(place.outside / "a", "b/other.jsonl"),
        lambda: shutil.rmtree(place.root / "project2"),
    ]
    for step in [*rng.sample(steps, len(steps)), lambda: replace_folder(place.root, "only.jsonl")]:
        before = place.settled(remembering)
        step()
        assert before != place.seen_by(remembering) == place.seen_by(Lister())


def test_a_place_is_not_listed_again_for_a_new_turn(place):
    remembering = Listings()
    before, listed = place.settled(remembering), place.listed
    assert place.seen_by(remembering) is before
    place.append(place.root / "project0/0.jsonl")
    assert (place.seen_by(remembering) != before, place.listed) == (True, listed)


def test_a_write_through_a_new_hard_link_is_seen_by_the_periodic_check(place):
    place.settled(remembering := Listings())
    os.link(place.root / "project0/0.jsonl", place.outside / "twin")
    place.append(place.outside / "twin")
    remembering.restamp()
    assert place.seen_by(remembering) == place.seen_by(Lister())


def test_an_answer_given_while_polling_is_known_to_be_stale(place, monkeypatch):
    monkeypatch.setattr(listings, "_WORTH_A_THREAD", 1)
    before = place.settled(remembering := Listings())
    place.append(place.root / "project0/0.jsonl")
    with remembering.checking_meanwhile() as was_fresh:
        seen = place.seen_by(remembering)
    assert was_fresh() == (seen != before)


@pytest.mark.parametrize("lookups", [1, 3])
def test_a_turn_that_follows_a_listing_at_once_is_a_sign_of_work(place, lookups):
    remembering = Listings()
    for _ in range(lookups):
        place.seen_by(remembering)
    place.append(place.root / "project0/0.jsonl")
    assert remembering.stirring()
    place.settled(remembering)
    remembering.stirring()
    assert not remembering.stirring()
