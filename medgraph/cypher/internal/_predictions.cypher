[key IN keys(p) WHERE key =~ '(?s)score_[^:]+:.*' OR (key STARTS WITH 'predicted_'
  AND any(other IN keys(p) WHERE other STARTS WITH 'score_' + substring(key, 10) + ':'))]
