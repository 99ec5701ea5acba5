-- Every session. Columns differ between versions.
SELECT * FROM sessions ORDER BY id;
