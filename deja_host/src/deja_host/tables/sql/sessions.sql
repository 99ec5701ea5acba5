-- The public table `sessions`. Its columns are documented, and are only ever added to.
SELECT
    harness, id, project, title,
    epoch_ms(started) AS started, epoch_ms(updated) AS updated,
    turns, cwd, branch, model, parent, relation, agent, origin, path, lifecycle, lifecycle_note
FROM visible_sessions
ORDER BY updated DESC NULLS LAST, harness, id;
