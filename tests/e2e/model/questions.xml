<evaluation>
  <qa_pair>
    <id>city-imani</id>
    <question>In which city does the customer Imani live?</question>
    <answer>Tartu</answer>
  </qa_pair>
  <qa_pair>
    <id>city-farid</id>
    <question>In which city does the customer Farid live?</question>
    <answer>Windhoek</answer>
  </qa_pair>
  <qa_pair>
    <id>product-title</id>
    <question>What is the title of the product with the SKU L-40?</question>
    <answer>lantern</answer>
  </qa_pair>
  <qa_pair>
    <id>product-stock</id>
    <question>What is the stock of the product with the SKU K-17?</question>
    <answer>613</answer>
  </qa_pair>
  <qa_pair>
    <id>order-status</id>
    <question>What is the status of order 205?</question>
    <answer>backordered</answer>
  </qa_pair>
  <qa_pair>
    <id>rows-orders</id>
    <question>How many rows does the table orders have?</question>
    <answer>347</answer>
  </qa_pair>
  <qa_pair>
    <id>rows-refunds</id>
    <question>How many rows does the table refunds have?</question>
    <answer>57</answer>
  </qa_pair>
  <qa_pair>
    <id>type-price</id>
    <question>What is the data type of the column price in the table products?</question>
    <answer>numeric</answer>
  </qa_pair>
  <qa_pair>
    <id>type-order-id</id>
    <question>What is the data type of the column order_id in the table refunds?</question>
    <answer>bigint</answer>
  </qa_pair>
  <qa_pair>
    <id>city-of-order</id>
    <question>In which city does the customer who placed order 102 live?</question>
    <answer>Dunedin</answer>
  </qa_pair>
</evaluation>
