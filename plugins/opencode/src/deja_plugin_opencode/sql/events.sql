-- How many events each session has had.
SELECT aggregate_id, seq FROM event_sequence;
