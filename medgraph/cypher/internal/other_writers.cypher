SHOW TRANSACTIONS YIELD metaData WHERE metaData.medgraph = 'writer' RETURN count(*) > 0 AS found
