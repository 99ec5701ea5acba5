"""Query forms, filters and output of `deja search`."""

import unicodedata

import pytest


def test_words_must_all_be_in_one_message(home):
    both = home.session("the connection pool is exhausted")
    home.session("the connection dropped")
    home.session("a pool of workers")
    answer = home.search("connection", "pool")
    assert (answer["tier"], answer["total"]) == ("exact", 1)
    assert answer["hits"][0]["session"]["id"] == both.id
    assert answer["hits"][0]["snippets"] == ["the connection pool is exhausted"]


def test_a_line_without_a_command_is_a_search(home):
    session = home.session("the connection pool is exhausted")
    heading, excerpt, ref = home.spawn("connection", "pool").out.splitlines()
    assert heading == f"[claude] shop · 2026-06-01 · {session.id[:8]} — 1 match"
    assert (excerpt, ref[:15]) == ("  the connection pool is exhausted", "  ref: session:")


def test_no_match_is_an_empty_answer_and_no_error(home):
    home.session("the connection pool is exhausted")
    result = home.run("search", "--json", "kubernetes")
    assert (result.status, result.err) == (0, "deja: no match\n")
    assert result.out == '{"schema_version":2,"tier":"exact","total":0,"hits":[]}\n'


def test_a_quoted_phrase_is_contiguous_and_never_widened(home):
    phrase = home.session("Connection pool\nexhausted again")
    home.session("the pool connection was exhausted")
    home.session("connection pools exhausted")
    assert home.found('"connection pool exhausted"') == [phrase.id]
    assert home.search('"exhausted connection pool"')["hits"] == []


def test_filler_words_count_inside_a_phrase(home):
    session = home.session("to be or not to be, on the pool")
    home.session("be that as it may, or in the pool")
    assert home.found('"on the pool"') == home.found('"to be or"') == home.found("to be or") == [session.id]


def test_regular_expressions_ignore_case(home):
    first, second = home.session("a Timeout here"), home.session("deadline exceeded there")
    home.session("a deadline was met")
    assert set(home.found("--re", "timeout|deadline exceeded")) == {first.id, second.id}


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("call parseInvoiceHeader(raw)", "parseinvoiceheader"),
        ("call parseInvoiceHeader(raw)", "invoice header"),
        ("call parseInvoiceHeader(raw)", "parse_invoice_header"),
        ("pushed to github today", "GitHub"),
        ("set max_backoff_millis=250", "backoff_millis"),
        ("rustc says E0382 again", "e0382"),
        ("it answers 404 on /v2/orders", "404"),
        ("see src/billing/ledger.py for it", "billing/ledger.py"),
        ("commit with --no-verify once", "--no-verify"),
        ("die Größenänderung schlägt fehl", "GRÖSSENÄNDERUNG"),
        (unicodedata.normalize("NFD", "le déploiement a échoué"), '"deploiement a echoue"'),
        ("Ошибка подключения к базе", "ошибка"),
        ("昨天数据库连接池耗尽导致服务超时", "连接池"),
        ("昨天数据库连接池耗尽导致服务超时", "池"),
        ("用Redis做缓存的时候超时了", "redis 缓存"),
        ("ログイン時に認証エラーが発生しました", "認証エラー"),
        ("어제 배포가 실패했습니다", "배포"),
        ("the build is green 🎉 at last", "🎉"),
    ],
)
def test_it_finds(home, text, query):
    session = home.session(text)
    home.session("an unrelated word on the weather")
    assert [
        hit["session"]["id"] for hit in home.json("search", "--limit", 1, *query_words(query))["hits"]
    ] == [session.id]


def query_words(query):
    """A query that starts with a dash is given as a phrase, since `--json` follows it here."""
    return [f'"{query}"' if query.startswith("-") else query]


def test_the_literal_form_comes_before_its_parts(home):
    parts = home.session("retry limit, retry limit and again the retry limit")
    literal = home.session("somewhere in a rather long message about other things RETRY_LIMIT is read once")
    hits = home.search("RETRY_LIMIT")["hits"]
    assert [(hit["session"]["id"], hit["tier"]) for hit in hits] == [
        (literal.id, "exact"),
        (parts.id, "stemmed"),
    ]


def test_a_given_title_is_found_until_it_is_replaced(home):
    session = home.session("look at the failing job").title("ledger migration")
    assert home.found("ledger migration") == [session.id]
    assert "ref" in home.search("--re", "ledger|failing")["hits"][0]
    session.title("invoice cleanup")
    assert (home.found("ledger migration"), home.found("invoice cleanup")) == ([], [session.id])


@pytest.mark.parametrize(
    ("role", "word"),
    [
        ("command", "alembic"),
        ("tool-output", "deadlock"),
        ("tool", "deadlock"),
        ("files", "ledger"),
        ("edit", "rounding"),
    ],
)
def test_work_is_searched_by_role_and_ordinary_search_says_so(home, role, word):
    session = home.session("please look at it")
    session.run("alembic upgrade head", "\x1b[31mdeadlock\x1b[0m detected", 1)
    session.edit("ledger.py", "rounding = 2", "places = 2")
    assert (
        home.found("--role", role, word)
        == home.found("--role", role, "--re", f"{word[:-1]}.")
        == [session.id]
    )
    result = home.run(word)
    assert result.out == ""
    assert f"--role {role}" in result.err


def test_words_of_tool_output_must_be_in_one_output(home):
    together = home.session("one").run("make", "linker failed: undefined symbol")
    home.session("two").run("make", "linker ran").run("make", "undefined variable")
    assert home.found("--role", "tool-output", "linker undefined") == [together.id]
    assert home.found("--role", "tool-output", '"undefined linker"') == []


def test_an_identifier_in_old_output_is_found_behind_many_newer_ones_with_its_parts(home):
    old = home.session("one", day="2026-01-01").run("make", "no module named csv_native")
    for number in range(25):
        home.session(f"build {number}").run("make", "wrote csv").run("make", "native build")
    assert home.found("--role", "tool-output", "--limit", 1, "csv_native") == [old.id]


def test_filters_narrow_and_an_answer_that_they_hide_is_named(home):
    old = home.session("rotate the keys", day="2026-01-10", cwd="/srv/ledger")
    new = home.session("rotate the keys", "I will rotate them", day="2026-06-10")
    assert home.found("rotate", "--since", "30d") == home.found("rotate", "--since", "2026-06-10") == [new.id]
    assert (
        home.found("rotate", "--until", "2026-01-10") == home.found("rotate", "--project", "LEDG") == [old.id]
    )
    assert (
        home.found("rotate", "--project", "/srv/ledger")
        == home.found("rotate", "--session", old.id[:6])
        == [old.id]
    )
    assert home.found("rotate", "--role", "assistant") == [new.id]
    assert home.search("rotate", "--harness", "codex")["hidden_by_filters"]
    assert "without them" in home.run("rotate", "--harness", "codex").err
    assert "hidden_by_filters" not in home.search("kubernetes", "--harness", "codex")


@pytest.mark.parametrize("query", ["flaky test", "flaky tests", "flakey test", "flaky zebra crossing"])
def test_the_limit_holds_on_every_path(home, query):
    for _ in range(17):
        home.session("a flaky test again")
    answer = home.search(query, "--limit", 3)
    assert (len(answer["hits"]), answer["total"], answer["capped"]) == (3, 17, True)
    assert len(home.search(query, "--all")["hits"]) == 17


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pool", "--bogus"], "--bogus"),
        (["pool", "--since", "yesteryear"], "yesteryear"),
        (["pool", "--until", "2026-13-45"], "2026-13-45"),
        (["pool", "--since", "1d", "--until", "9d"], "later than"),
        (["pool", "--limit", "0"], "--limit"),
        (["pool", "--role", "boss"], "boss"),
        (["pool", "--harness", "clod"], "clod"),
        (["--re", "(unclosed"], "regular expression"),
        (["search"], "nothing to search for"),
        (["search", "x" * 200_000], "limit"),
        (["show", "nonesuch"], "nonesuch"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(home, arguments, cause):
    home.session("the pool")
    assert cause in home.refuses(*arguments)


def test_with_no_history_it_says_where_it_looked_and_writes_nothing(home):
    result = home.run("pool")
    assert result.status == 0
    assert str(home.path / ".claude/projects") in result.err
    assert list(home.path.iterdir()) == []


def test_a_terminal_gets_highlights_and_no_codes_from_the_transcript(home):
    home.session("the pool \x1b]0;owned\x07 is \x9b2J full\u202e").title("a \x1b[2J title")
    shown = home.ok("pool", width=80)
    assert "\x1b[1;33mpool\x1b[0m" in shown
    for text in (
        home.ok("pool"),
        home.ok("pool", width=80, NO_COLOR="1"),
        home.ok("pool", "--json"),
        home.ok("last"),
    ):
        assert not set(text) & set("\x1b\x07\x9b\u202e")


def test_a_query_is_never_sql(home):
    session = home.session("it ran '; DROP TABLE sessions; -- and $limit")
    assert home.found("'; DROP TABLE sessions; --") == home.found("$limit") == [session.id]


@pytest.mark.parametrize("opening", ["have we dealt with", "What did we decide about", "remind me about"])
def test_an_opening_that_only_asks_does_not_hide_a_match(home, opening):
    sessions = [home.session(f"fish completion, take {n}") for n in range(4)]
    home.session("we dealt with the invoices, decided to wait, and will remind them")
    assert set(home.found(f"{opening} fish completion?")) == {session.id for session in sessions}
    assert home.found(f"{opening} kubernetes ingress?") == []
