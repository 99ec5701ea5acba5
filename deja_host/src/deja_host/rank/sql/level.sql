-- (kept plan)
SELECT min(level) AS level FROM turns;
