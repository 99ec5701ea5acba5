-- Whose each row is, the last written first. The caller stops early.
SELECT CAST({session} AS TEXT), rowid FROM {table} ORDER BY rowid DESC;
