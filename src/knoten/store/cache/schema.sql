-- What depends on content alone, shared by every view.
CREATE TABLE documents (digest TEXT NOT NULL UNIQUE, fields TEXT NOT NULL, rest TEXT NOT NULL);
CREATE TABLE settings (source BLOB PRIMARY KEY, parsed TEXT NOT NULL);

-- A view is the graph at one state: the work tree, the index, a commit.
CREATE TABLE views (view TEXT PRIMARY KEY, generation INTEGER NOT NULL);
CREATE TABLE stamps (view TEXT, part INTEGER, frozen BLOB NOT NULL, PRIMARY KEY (view, part));
CREATE TABLE files (
    view TEXT, path TEXT, id TEXT NOT NULL, folded TEXT NOT NULL, digest TEXT,
    problem TEXT,  -- why the content cannot be read
    shadowed INTEGER NOT NULL DEFAULT 0,  -- an earlier file has the same id
    PRIMARY KEY (view, path)
) WITHOUT ROWID;
CREATE INDEX files_by_id ON files (view, folded);
CREATE INDEX files_at_fault ON files (view) WHERE problem IS NOT NULL OR shadowed;
CREATE TABLE nodes (
    number INTEGER PRIMARY KEY,
    view TEXT, name TEXT,  -- the file name, which gives the order
    id TEXT, path TEXT, digest TEXT,
    type TEXT, status TEXT, title TEXT, tags TEXT, created TEXT, moved TEXT,
    keys TEXT,  -- of the frontmatter, as a JSON list
    own_keys TEXT,  -- those under knoten's own key, likewise
    reopen TEXT
);
CREATE UNIQUE INDEX nodes_by_name ON nodes (view, name);
CREATE INDEX nodes_by_status ON nodes (view, status, moved DESC, name, type, id);
CREATE INDEX nodes_to_reopen ON nodes (view, status, moved DESC, name) WHERE reopen NOT NULL;
CREATE INDEX nodes_by_type ON nodes (view, type);
CREATE INDEX nodes_as_hits ON nodes (number, view, id, status);
CREATE INDEX nodes_with_attachments ON nodes (view, name) WHERE instr(keys, '"attachments"');
CREATE INDEX nodes_with_knoten ON nodes (view, name, own_keys) WHERE instr(keys, '"knoten"');
CREATE TABLE links (
    view TEXT, source TEXT, position INTEGER, rel TEXT, target TEXT,
    PRIMARY KEY (view, source, position)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (view, target, rel);
CREATE INDEX links_by_rel ON links (view, rel, source, position, target);

CREATE TABLE aliases (view TEXT, alias TEXT, id TEXT, PRIMARY KEY (view, alias, id)) WITHOUT ROWID;
CREATE INDEX aliases_by_id ON aliases (view, id);

-- Claims made in commits. Each is a row of `nodes` too, unless a file has its id.
CREATE TABLE histories (view TEXT PRIMARY KEY, state TEXT NOT NULL, remarks TEXT NOT NULL);
CREATE TABLE claims (view TEXT, id TEXT, digest TEXT, PRIMARY KEY (view, id)) WITHOUT ROWID;

-- The verdicts of a governed graph, and the files as they stand after one of them.
CREATE TABLE ledgers (view TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE verdicts (
    view TEXT, id TEXT, path TEXT, height INTEGER, time TEXT, actor TEXT, kind TEXT, body TEXT,
    undo TEXT,  -- only while `sealed` includes its change
    PRIMARY KEY (view, id)
);
CREATE INDEX verdicts_by_path ON verdicts (view, path);
CREATE INDEX verdicts_by_height ON verdicts (view, height);
CREATE INDEX verdicts_applied ON verdicts (view, height) WHERE undo NOT NULL;
CREATE INDEX verdicts_by_kind ON verdicts (view, kind);
CREATE TABLE changes (
    view TEXT, path TEXT, id TEXT, seal TEXT, PRIMARY KEY (view, path, id)
) WITHOUT ROWID;
CREATE TABLE sealed (view TEXT, path TEXT, seal TEXT, PRIMARY KEY (view, path)) WITHOUT ROWID;
CREATE TABLE contents (seal TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE seals (digest TEXT PRIMARY KEY, seal TEXT) WITHOUT ROWID;

-- What was found out about a file outside the graph, such as a bundle, and its stamp then.
CREATE TABLE checked (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, answer TEXT);

-- The words of runs' attached edits, as the search index has them.
CREATE TABLE indexed_edits (view TEXT, id TEXT, stamp TEXT, words TEXT, PRIMARY KEY (view, id));

-- Derived answers.
CREATE TABLE answers (
    view TEXT, name TEXT, generation INTEGER, config TEXT, answer TEXT,
    PRIMARY KEY (view, name)
);
-- Those that are one value for each node. Their row of `answers` holds a version of these rows.
CREATE TABLE per_node (
    view TEXT, name TEXT, id TEXT, value TEXT, stamp TEXT, PRIMARY KEY (view, name, id)
) WITHOUT ROWID;
-- Those that are kept up to date step by step, and the nodes that changed since, as they were then.
CREATE TABLE followers (view TEXT, name TEXT, PRIMARY KEY (view, name));
CREATE TABLE backlog (
    view TEXT, name TEXT, id TEXT, number INTEGER, path TEXT, digest TEXT,
    PRIMARY KEY (view, name, id)
);
