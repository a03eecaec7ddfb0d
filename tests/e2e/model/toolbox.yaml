# MCP Toolbox's configuration: a short tool list, because a small model on a CPU reads slowly.
sources:
  shop:
    kind: postgres
    host: ${POSTGRES_HOST}
    port: ${POSTGRES_PORT}
    database: ${POSTGRES_DATABASE}
    user: ${POSTGRES_USER}
    password: ${POSTGRES_PASSWORD}
tools:
  customer_city:
    kind: postgres-sql
    source: shop
    description: The city in which a customer lives.
    annotations: {readOnlyHint: true}
    parameters: [{name: name, type: string, description: The customer's name.}]
    statement: SELECT city FROM customers WHERE name = $1
  get_product:
    kind: postgres-sql
    source: shop
    description: A product's title, price and stock.
    annotations: {readOnlyHint: true}
    parameters: [{name: sku, type: string, description: The product's SKU.}]
    statement: SELECT title, price::float8, stock FROM products WHERE sku = $1
  get_order:
    kind: postgres-sql
    source: shop
    description: An order's status and customer.
    annotations: {readOnlyHint: true}
    parameters: [{name: id, type: integer, description: The order's number.}]
    statement: SELECT status, customer FROM orders WHERE id = $1
  count_rows:
    kind: postgres-sql
    source: shop
    description: The number of rows in a table.
    annotations: {readOnlyHint: true}
    templateParameters: [{name: table, type: string, description: The table's name., escape: double-quotes}]
    statement: SELECT count(*) FROM {{.table}}
  column_type:
    kind: postgres-sql
    source: shop
    description: The data type of a table's column.
    annotations: {readOnlyHint: true}
    parameters:
      - {name: table, type: string, description: The table's name.}
      - {name: column, type: string, description: The column's name.}
    statement: SELECT data_type FROM information_schema.columns WHERE table_name = $1 AND column_name = $2
  cancel_order:
    kind: postgres-sql
    source: shop
    description: Cancels an order.
    annotations: {readOnlyHint: false}
    parameters: [{name: id, type: integer, description: The order's number.}]
    statement: UPDATE orders SET status = 'cancelled' WHERE id = $1 RETURNING status
