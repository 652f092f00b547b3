"""Further files that add to a long table: names of levels, and facts about respondents."""
