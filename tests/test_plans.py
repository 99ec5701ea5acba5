"""A kept plan gets its values in the text of a statement, where they must stay values."""

from deja_host.store.database import Database
from deja_host.store.plans import Plans
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    "'",
    "''",
    '"',
    "\\",
    "\\'",
    "$$",
    "$1",
    "--",
    "/*",
    ";",
    "\n",
    "\0",
    "\u00a0",
    "\u2003",
    "\ufeff",
    "é",
    "a",
]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=8, max_size=8))
def test_any_text_reaches_a_kept_plan_as_it_is(texts):
    connection = Database().connection
    plans = Plans(connection)
    echo = connection.extract_statements("""FROM given('{"text": "VARCHAR"}')""")
    for text in texts:
        plans.run("echo", echo, {"text": text})
        assert connection.fetchall() == [(text,)]
