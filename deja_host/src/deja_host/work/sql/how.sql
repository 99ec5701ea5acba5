-- The forms of commands that match every pattern, each with the variant that is best to copy.
-- A pattern matches a word, its start or its end, and a `whole` one only the word.
WITH
holding AS MATERIALIZED (FROM runs SEMI JOIN visible_spans USING (span) WHERE contains(lower(form), $needle)),
-- A form has mostly run many times, and the patterns are tried on it once. DuckDB would move a test of the
-- key itself before the grouping.
forms AS (
    SELECT form, looks, all_match(form, $whole) AS whole
    FROM (SELECT any_value(ran.form) AS form, looks FROM holding AS ran GROUP BY ran.form, looks)
    WHERE all_match(form, $patterns)
        -- `grep lint` is no answer to "lint", though it is one to "grep". Nor is `git add lint.py`.
        AND (NOT (looks OR regexp_matches(form, '^git (?:add|rm|mv|restore) ')) OR regexp_matches(form, $program))
),
found AS MATERIALIZED (FROM holding JOIN forms USING (form, looks)),
ran AS MATERIALIZED (FROM judged('found')),
best AS MATERIALIZED (
    SELECT
        form, count(*) AS runs, count(DISTINCT session) AS sessions, max(time) AS last,
        count(*) FILTER (worked) AS successes, count(*) FILTER (NOT worked) AS failures,
        count(DISTINCT session) FILTER (worked) * if(any_value(whole), 1, 0.5) AS score,
        arg_max(exit_code, time) FILTER (NOT worked AND exit_code <> 0) AS exit_code,
        arg_max(session, coalesce(time, 0)) AS session,
        count(*) OVER () AS total
    FROM ran
    GROUP BY form
    ORDER BY score DESC, successes DESC, runs DESC, length(form), form
    LIMIT $limit
),
variants AS (
    SELECT form, arg_min(text, (-successes, length(text), text)) AS command
    FROM (SELECT form, text, count(*) FILTER (worked) AS successes FROM ran SEMI JOIN best USING (form) GROUP BY ALL)
    GROUP BY form
)
SELECT command, form, runs, best.sessions, last, successes, failures, exit_code, project, total
FROM best JOIN variants USING (form) JOIN visible_sessions USING (session)
ORDER BY score DESC, successes DESC, runs DESC, length(form), form;
