(NOT EXISTS { (n)--() } AND all(key IN keys(n) WHERE key IN $ours.properties)
  AND all(label IN labels(n) WHERE label IN $ours.labels))
