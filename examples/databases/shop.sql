CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR(80) NOT NULL, cents INT);
INSERT INTO products (id, name, cents) VALUES (1, 'Ocarina', 2400), (2, 'Flûte d''été 笛', NULL), (9007199254740993, 'Reed', 1);
