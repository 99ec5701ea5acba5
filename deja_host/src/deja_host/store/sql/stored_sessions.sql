-- One row for each session, from its spans.
SELECT
    session,
    any_value(harness) AS harness,
    any_value(source) AS source,
    any_value(id) AS native_id,
    arg_max(COLUMNS(['cwd', 'title', 'branch', 'model', 'parent', 'relation', 'agent', 'project_hint']), turn),
    list_sort(list_distinct(flatten(list(clues)))).list_filter(lambda clue: clue NOT LIKE 'origin-id:%') AS clues,
    list_distinct(flatten(list(clues))).list_filter(lambda clue: clue LIKE 'origin-id:%') AS origin_ids,
    arg_max(span, turn) FILTER (title IS NOT NULL) AS title_span,
    arg_min(opening, turn) AS opening,
    arg_min(task_rid, turn) AS task_rid,
    arg_max(answer_rid, turn) AS answer_rid,
    coalesce(min(first_time), arg_max(started, turn), arg_max(updated, turn)) AS started,
    coalesce(max(last_time), arg_max(updated, turn), arg_max(started, turn)) AS updated,
    list_sort(list_distinct(flatten(list(touched)))) AS touched,
    coalesce(sum(records), 0)::BIGINT AS records,
    coalesce(sum(turns), 0)::BIGINT AS turns,
    coalesce(sum(length), 0)::BIGINT AS length,
    -- It backed out of something, and neither chose anything nor solved anything afterwards.
    coalesce(max(reverted_at) > coalesce(max(concluded_at), -2147483648) AND NOT bool_or(chose), false) AS gave_up
FROM spans SEMI JOIN changed_ids USING (id)
GROUP BY session;
