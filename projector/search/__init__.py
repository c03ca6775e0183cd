"""From a query and a filter to ranked notes with excerpts."""
