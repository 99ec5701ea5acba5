INSERT INTO draft.spans BY NAME FROM new_spans;
INSERT INTO draft.sources BY NAME FROM new_sources;
