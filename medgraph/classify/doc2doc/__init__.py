"""Classification over a graph of documents, after Koloski and others."""
