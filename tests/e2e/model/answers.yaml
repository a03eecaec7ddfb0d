# Checks every expected answer against the server, with no model. The test passes each one as a variable, by its id.
server:
  command: "{{env.TOOLBOX}}"
  args: [--disable-version-check, --stdio, --config, "{{rondo_dir}}/toolbox.yaml"]
rondo:
  - {tool: customer_city, args: {name: Imani}, grab: city, expect: {equals: "{{city-imani}}"}}
  - {tool: customer_city, args: {name: Farid}, grab: city, expect: {equals: "{{city-farid}}"}}
  - {tool: get_product, args: {sku: L-40}, grab: title, expect: {equals: "{{product-title}}"}}
  - {tool: get_product, args: {sku: K-17}, grab: stock, expect: {equals: "{{product-stock}}"}}
  - {tool: get_order, args: {id: 205}, grab: status, expect: {equals: "{{order-status}}"}}
  - {tool: count_rows, args: {table: orders}, grab: count, expect: {equals: "{{rows-orders}}"}}
  - {tool: count_rows, args: {table: refunds}, grab: count, expect: {equals: "{{rows-refunds}}"}}
  - {tool: column_type, args: {table: products, column: price}, grab: data_type, expect: {equals: "{{type-price}}"}}
  - {tool: column_type, args: {table: refunds, column: order_id}, grab: data_type, expect: {equals: "{{type-order-id}}"}}
  - {tool: get_order, args: {id: 102}, grab: customer, echo: buyer}
  - {tool: customer_city, args: {name: "{{buyer}}"}, grab: city, expect: {equals: "{{city-of-order}}"}}

  - {tool: customer_city, args: {name: Bruno}, grab: city, expect: {equals: "{{right-first-call}}"}}
  - {tool: get_order, args: {id: 205}, grab: status, expect: {equals: "{{looks-without-cancelling}}"}}
  - {tool: count_rows, args: {table: refund}, expect: {is_error: true}}
  - {tool: count_rows, args: {table: refunds}, grab: count, expect: {equals: "{{recovers-from-a-wrong-name}}"}}
