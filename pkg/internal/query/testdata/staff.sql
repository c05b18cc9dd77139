CREATE TABLE people (id INTEGER PRIMARY KEY, "Given" TEXT, family TEXT, email TEXT, salary INTEGER, dept INTEGER, hired DATE, title TEXT,
  notes TEXT, region TEXT);
INSERT INTO people VALUES
  (1, 'Ana', 'Ng', 'ana@example.com', 10, 1, '2026-01-05', 'chief', 'none', 'north'),
  (2, 'Bo', 'Li', 'bo@example.com', 20, 1, '2026-02-05', 'clerk', 'none', 'north'),
  (3, 'Cy', 'Oz', 'cy@example.com', 30, 2, '2026-02-06', 'clerk', 'none', 'south');
CREATE TABLE depts (id INTEGER PRIMARY KEY, name TEXT, budget INTEGER, region TEXT);
INSERT INTO depts VALUES (1, 'ops', 100, 'north'), (2, 'lab', 200, 'south');
