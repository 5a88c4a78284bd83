-- Format version 1. A change here needs a migration in migrations.py.

CREATE TABLE format (version INTEGER NOT NULL);

-- What is cached. Each output's arrays are in outputs/<key>/.
CREATE TABLE outputs (
    key VARCHAR PRIMARY KEY,
    token VARCHAR NOT NULL,  -- Prefect's cache key; renewed whenever the arrays are missing
    used_at TIMESTAMP NOT NULL DEFAULT current_localtimestamp()
);

-- Published runs. Readers see the last one.
CREATE TABLE runs (
    number INTEGER NOT NULL,
    published_at TIMESTAMP NOT NULL DEFAULT current_localtimestamp(),
    source VARCHAR NOT NULL,
    config JSON NOT NULL,
    outputs JSON NOT NULL,  -- stage -> key
    report JSON NOT NULL
);

-- The last run's results, for SQL. Publishing replaces them.
CREATE TABLE photos (number BIGINT, id VARCHAR, pixels VARCHAR, stamp VARCHAR);
CREATE TABLE tags (number BIGINT, tag VARCHAR);
CREATE TABLE scores (photo INTEGER, tag INTEGER, typed_position FLOAT, score FLOAT);

-- Every photo that a verdict, example or answer names. The key stays while the id and pixels change.
CREATE TABLE known_photos (
    key VARCHAR PRIMARY KEY,
    id VARCHAR NOT NULL,
    pixels VARCHAR,
    present BOOLEAN NOT NULL  -- whether the last run has it
);

-- Known photos of an earlier source. Their ids mean nothing in another collection, so they wait for theirs.
CREATE TABLE left_behind (
    source VARCHAR NOT NULL,
    sample JSON NOT NULL,  -- what to recognise it by under another name
    photos VARCHAR[] NOT NULL  -- keys of known_photos
);

-- What people put in. These tables are append-only.

-- A hunt's terms. Of its rows, the one with the highest number holds.
CREATE TABLE hunts (
    hunt VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    made_at TIMESTAMP NOT NULL DEFAULT current_localtimestamp(),
    budget BIGINT NOT NULL,
    results BIGINT NOT NULL,
    note VARCHAR,
    overrides VARCHAR[] NOT NULL
);

CREATE TABLE examples (
    hunt VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    photo VARCHAR,  -- a key of known_photos, unless it is an outside file
    name VARCHAR NOT NULL,  -- the id or file name that it was given by
    box INTEGER[],  -- X, Y, W, H
    file VARCHAR,  -- an outside file's copy: examples/<content hash>
    facts JSON  -- an outside file's metadata
);

-- The rows of `examples` that no longer count.
CREATE TABLE removed_examples (hunt VARCHAR NOT NULL, number INTEGER NOT NULL);

-- Of one worker's rows on one photo, the one with the highest number holds.
CREATE TABLE answers (
    hunt VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    made_at TIMESTAMP NOT NULL DEFAULT current_localtimestamp(),
    photo VARCHAR NOT NULL,  -- a key of known_photos
    worker VARCHAR NOT NULL,
    said VARCHAR NOT NULL CHECK (said IN ('yes', 'no', 'unsure', 'withdrawn'))
);

-- A verdict stands until a later row undoes it. Those given together share a batch.
CREATE TABLE verdicts (
    number INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    made_at TIMESTAMP NOT NULL DEFAULT current_localtimestamp(),
    action VARCHAR NOT NULL CHECK (action IN ('accept', 'reject', 'merge', 'undo')),
    photo VARCHAR,  -- a key of known_photos
    tag VARCHAR,
    into_tag VARCHAR,
    undoes INTEGER  -- a verdict's number
);
