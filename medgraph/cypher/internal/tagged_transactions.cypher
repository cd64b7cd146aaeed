SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.medgraph = $tag RETURN collect(transactionId) AS ids
