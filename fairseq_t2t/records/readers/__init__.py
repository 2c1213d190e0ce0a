"""One module per file format. Each yields rows as the user wrote them; the schemas turn rows into records."""
