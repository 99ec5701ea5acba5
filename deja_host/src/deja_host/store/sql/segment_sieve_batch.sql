-- Start a batch of the sieve. A run is the bytes between two gaps, and has any number of terms.
CREATE OR REPLACE TEMP TABLE draft_runs (run INTEGER, terms VARCHAR);
CREATE OR REPLACE TEMP TABLE draft_sieve (run INTEGER, edit BOOLEAN, block BIGINT, members UINTEGER);
