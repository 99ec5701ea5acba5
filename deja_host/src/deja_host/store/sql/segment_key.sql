-- Records are fetched by their ids.
CREATE UNIQUE INDEX records_by_rid ON draft.records (rid);
