<<_card>>, p:Paper AS loaded, COUNT { (p)<-[:CITES]-() } AS citations
