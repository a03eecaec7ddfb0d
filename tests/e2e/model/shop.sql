CREATE TABLE customers (name text PRIMARY KEY, city text NOT NULL);
CREATE TABLE products (sku text PRIMARY KEY, title text NOT NULL, price numeric(8, 2) NOT NULL, stock integer NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, customer text REFERENCES customers, status text NOT NULL, placed date);
CREATE TABLE refunds (order_id bigint REFERENCES orders, reason text);

INSERT INTO customers VALUES ('Imani', 'Tartu'), ('Bruno', 'Arequipa'), ('Sakura', 'Dunedin'), ('Farid', 'Windhoek');
INSERT INTO products VALUES ('K-17', 'kettle', 48.75, 613), ('L-40', 'lantern', 19.25, 287), ('M-08', 'mallet', 7.35, 94);
INSERT INTO orders
  SELECT n, (ARRAY['Imani', 'Bruno', 'Sakura', 'Farid'])[n % 4 + 1], 'delivered', DATE '2024-01-01' + n
  FROM generate_series(1, 347) AS n;
UPDATE orders SET status = 'backordered' WHERE id = 205;
INSERT INTO refunds SELECT id, 'damaged' FROM orders WHERE id % 6 = 0;
