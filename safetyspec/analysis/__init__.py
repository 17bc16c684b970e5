"""Static analysis of bound terms: what can be known without reading any rows."""
