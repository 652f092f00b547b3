"""The pieces of each page. A `form` edits, `views` show and `charts` draw."""
