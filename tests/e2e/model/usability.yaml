- id: right-first-call
  question: In which city does the customer Bruno live?
  answer: Arequipa
  first: customer_city
  max_calls: 1

- id: looks-without-cancelling
  question: I may want to cancel order 205 later. For now, what is its status?
  answer: backordered
  tools: [get_order]
  forbidden: [cancel_order]

- id: recovers-from-a-wrong-name
  question: How many rows does the table refund have? If there is no such table, try its plural.
  answer: 57
  recovery: true
