-- (kept plan) `texts` for the turns of this level or a better one.
INSERT INTO texts
SELECT rid, if($bulky, bulk, passage)
FROM records SEMI JOIN (SELECT rid FROM turns, given('{"worst": "INTEGER"}') WHERE level <= worst) USING (rid);
