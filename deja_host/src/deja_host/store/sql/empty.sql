-- With the tables of `segment_create`, a segment that holds nothing: the store before its first update.
CREATE TABLE draft.summaries AS FROM summarise('draft.records');
