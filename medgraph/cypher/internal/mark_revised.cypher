// Vectors and predictions are of what the paper was.
UNWIND $ids AS id
MATCH (p:Work {id: id})
FOREACH (key IN <<_predictions>> | REMOVE p[key])
SET p.stale = true
