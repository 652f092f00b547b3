"""From a long table and its roles to a checked study, or to ratings."""
