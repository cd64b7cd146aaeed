// Those of $numbers that are tree numbers.
MATCH (d:Descriptor)
UNWIND d.tree_numbers AS number
WITH number WHERE number IN $numbers
RETURN number
