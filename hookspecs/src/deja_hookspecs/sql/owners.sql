-- Every session that has a row.
SELECT DISTINCT CAST({session} AS TEXT) FROM {table};
