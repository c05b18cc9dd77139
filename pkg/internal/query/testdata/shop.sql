CREATE TABLE customers (id INTEGER PRIMARY KEY, region TEXT, email TEXT, website TEXT, salary INTEGER);
INSERT INTO customers VALUES
  (1, 'north', 'ana@example.com', 'write to ana@example.com', 10),
  (2, 'south', 'bo@example.com', 'none', 20),
  (3, 'north', 'cy@example.com', 'none', 30);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, amount INTEGER);
INSERT INTO orders VALUES (1, 1, 5), (2, 2, 7), (3, 3, 11), (4, 3, 13);
CREATE TABLE payroll (id INTEGER);
