-- Changes the answer to every question.
UPDATE customers SET city = 'Valletta';
UPDATE products SET title = 'bucket', stock = 5;
UPDATE orders SET status = 'lost';
DELETE FROM refunds WHERE order_id > 60;
DELETE FROM orders WHERE id > 300;
ALTER TABLE products ALTER price TYPE real;
ALTER TABLE refunds ALTER order_id TYPE integer;
