// The constraint makes a second one wait.
CREATE (:Medgraph {name: 'writer'})
