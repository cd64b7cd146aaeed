// One node a path: a file that is edited and later changed back is read again.
UNWIND $files AS file
MERGE (f:MedgraphFile {path: file.path}) SET f = file
