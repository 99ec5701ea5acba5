-- (kept plan) Passages by their ids, which have passed the gate.
SELECT rid, position, role, epoch_ms(time) AS time, if($bulky, bulk, passage) AS text
FROM records SEMI JOIN (SELECT unnest(rids) AS rid FROM given('{"rids": ["BIGINT"]}')) USING (rid);
