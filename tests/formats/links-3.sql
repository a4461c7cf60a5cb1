-- A link store of format 3. Every later release must open it, so this file never changes.
BEGIN TRANSACTION;
CREATE TABLE links (id INTEGER PRIMARY KEY, slot INTEGER NOT NULL, token TEXT NOT NULL, url TEXT NOT NULL, expires REAL);
INSERT INTO "links" VALUES(1,-1047538447,'i6vn5drca5b3wq5f',char(31)||'Kettlery & Söhne'||char(31)||'https://www.kettlery.example/steel%20kettle?size=1.7',NULL);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('secret','made-up-secret');
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL);
CREATE INDEX cache_by_expiry ON cache (expires);
CREATE INDEX links_by_slot ON links (slot);
CREATE INDEX links_by_expiry ON links (expires) WHERE expires IS NOT NULL;
CREATE TABLE journal (id INTEGER PRIMARY KEY, expires REAL, links BLOB NOT NULL);
INSERT INTO "journal" VALUES(7,NULL,'{}');
INSERT INTO "journal" VALUES(8,NULL,CAST('{"fu4zuvzqp4siajnv":"\u001fThe Journal\u001fhttps://journal.example/"}' AS BLOB));
COMMIT;
PRAGMA application_id = 1684172920;
PRAGMA user_version = 3;
