"""The tests: core/ mirrors conjoint_core, pages/ runs the pages, and browser/ drives Chromium."""
